"""show_gids."""

import re
from collections.abc import Iterator
from ipaddress import IPv6Address

from ibdoctor.model.jobs import Gid, GidTable
from ibdoctor.readers.blocks import Block

_ROW = re.compile(
    r"(\w++)\s+(\d{1,3})\s+(\d{1,4})\s+((?:[0-9a-f]{4}:){7}[0-9a-f]{4})\s+(?:[\d.]+\s+)?v([12])\b", re.IGNORECASE
)


def read(block: Block) -> Iterator[GidTable]:
    gids = tuple(
        Gid(line, row[1], int(row[2]), int(row[3]), IPv6Address(row[4]), int(row[5]))
        for line in block.lines
        if (row := _ROW.match(line.body))
    )
    if gids:
        yield GidTable(gids, not block.is_filtered)
