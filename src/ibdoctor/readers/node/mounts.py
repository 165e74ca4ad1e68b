"""NFS mounts, as mount, /proc/mounts and fstab list them."""

import re
from collections.abc import Iterator

from ibdoctor.model.system import NfsMount
from ibdoctor.readers.blocks import Block

_MOUNT = re.compile(r"([^\s:]++:/\S*+)\s+(?:on )?/\S*+\s+(?:type )?nfs4?\s+(.*)")


def read(block: Block) -> Iterator[NfsMount]:
    for line in block.lines:
        if mount := _MOUNT.match(line.body):
            yield NfsMount(line, mount[1], over_rdma=bool(re.search(r"\brdma6?\b", mount[2])))
