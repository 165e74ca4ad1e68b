"""ibv_devices."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import Adapter, DeviceListing
from ibdoctor.readers.blocks import Block

_HEADER = re.compile(r"device\s++node GUID", re.IGNORECASE)
_ROW = re.compile(r"([\w.-]++)\s++([0-9a-f]{16})|[-\s]*+", re.IGNORECASE)


def read(block: Block) -> Iterator[Value]:
    start = next((n for n, line in enumerate(block.lines) if _HEADER.fullmatch(line.body)), None)
    if start is None:
        return
    rows = takewhile(lambda pair: pair[0], ((_ROW.fullmatch(line.body), line) for line in block.lines[start + 1 :]))
    adapters = [Adapter(line, row[1], guid=Fact(int(row[2], 16), line)) for row, line in rows if row and row[1]]
    yield from adapters
    # A row with a masked GUID ends the table early, and is no proof that it is empty.
    masked = any(line.body.startswith(("mlx", "ib", "roce")) for line in block.lines[start + 2 : start + 3])
    if not block.is_filtered and (adapters or not masked):
        yield DeviceListing(block.lines[start], tuple(each.name for each in adapters), through_verbs=True)
