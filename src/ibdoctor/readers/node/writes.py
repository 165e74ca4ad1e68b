"""A shell's complaint about a write to sysfs or procfs."""

import re
from collections.abc import Iterator

from ibdoctor.model.system import RefusedWrite
from ibdoctor.readers.blocks import Block

_ERROR = re.compile(r"(?:echo: write error|tee: /\S++): (.+)")
_SETTING = re.compile(r"/(?:mode|portlist|sriov_numvfs|mlx5_num_vfs|mlx4_port\d)\b")


def read(block: Block) -> Iterator[RefusedWrite]:
    command = block.command
    for line in block.lines:
        if (error := _ERROR.search(line.body[:300])) and _SETTING.search(command):
            yield RefusedWrite(line, command, error[1])
        if line.body:
            # Without a prompt, the command is simply the line above.
            command = line.body
