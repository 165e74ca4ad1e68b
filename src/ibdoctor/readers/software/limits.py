"""The locked-memory limit, from ulimit or /proc/PID/limits."""

import math
import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import MemlockLimit
from ibdoctor.readers.blocks import Block

_SIZE = r"['\"]?(unlimited|\d{1,20})\b"
_LISTED = re.compile(rf"max locked memory\s+(?P<kilobytes>\(kbytes, -l\)\s+)?{_SIZE}", re.IGNORECASE)


def read(block: Block) -> Iterator[MemlockLimit]:
    answer = next((line for line in block.lines if line.body), None)
    if re.search(r"ulimit -[SH]?l(?! +\w)", block.command) and answer and (size := re.match(_SIZE, answer.body)):
        yield MemlockLimit(Fact(_bytes(size[1], 1024), answer), "job" if block.ran("srun", "mpirun") else "shell")
    for line in block.lines:
        if listed := _LISTED.match(line.body):
            in_shell = listed["kilobytes"]
            yield MemlockLimit(
                Fact(_bytes(listed[2], 1024 if in_shell else 1), line), "shell" if in_shell else "process"
            )


def _bytes(size: str, unit: int) -> float:
    return int(size) * unit if size.isdigit() else math.inf
