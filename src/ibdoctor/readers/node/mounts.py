"""NFS mounts, as mount, /proc/mounts and fstab list them."""

import re
from collections.abc import Iterator

from ibdoctor.model.system import NfsMount
from ibdoctor.readers.blocks import Block

_MOUNT = re.compile(r"([^\s:]++:/\S*+)\s+(?:on )?/\S*+\s+(?:type )?nfs4?\s+(.*)")
_RDMA_OPTION = re.compile(r"^mount.*[ ,=]rdma\b")
_EXPORT = re.compile(r"(?<!\S)[^\s:]++:/\S*")


def read(block: Block) -> Iterator[NfsMount]:
    if block.command_line and (asked := _RDMA_OPTION.search(block.command) and _EXPORT.search(block.command)):
        yield NfsMount(block.command_line, asked[0], over_rdma=True)
    for line in block.lines:
        if mount := _MOUNT.match(line.body):
            yield NfsMount(line, mount[1], over_rdma=bool(re.search(r"\brdma6?\b", mount[2])))
