"""ls /sys/class/infiniband, long or short."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ibdoctor.model.hardware import DeviceListing
from ibdoctor.readers.blocks import Block

_FOLDER = re.compile(r"/sys/class/infiniband/?")
_SHORT = re.compile(r"(?:[a-z][\w-]*\d\w*+@?\s*+)++")
_LONG = re.compile(r"(\w++) -> \.\./")
_ABSENT = re.compile(r"ls: .{0,30}/sys/class/infiniband/?'?: No such file|total 0$")


def read(block: Block) -> Iterator[DeviceListing]:
    if not block.command_line or block.is_filtered or not any(map(_FOLDER.fullmatch, block.words)):
        return
    bodies = [line.body for line in block.lines if line.body]
    names = [name for body in bodies for name in _LONG.findall(body)]
    names += (name.rstrip("@") for body in takewhile(_SHORT.fullmatch, bodies) for name in body.split())
    if names or not bodies or _ABSENT.match(bodies[0]):
        yield DeviceListing(block.command_line, tuple(names))
