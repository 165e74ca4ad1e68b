"""smpquery pkeys."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import Port
from ibdoctor.model.subnet import partition_of
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line

_ROW = re.compile(r"(\d{1,4}):((?:\s+0x[0-9a-f]{4}){1,8})$", re.IGNORECASE)


def read(block: Block) -> Iterator[Port]:
    tables: list[tuple[Line, list[int]]] = []
    for line in block.lines:
        if row := _ROW.match(line.body):
            if row[1] == "0":
                tables.append((line, []))
            if tables:
                tables[-1][1].extend(key for word in row[2].split() if partition_of(key := int(word, 16)))
    for line, keys in tables:
        lid = _target_lid(block)
        yield Port(
            block.option("-C"),
            values.integer(block.option("-P")) or 0,
            lid=Fact(lid, line) if lid else None,
            pkeys=Fact(tuple(keys), line),
        )


def _target_lid(block: Block) -> int | None:
    if not block.ran("smpquery") or "-D" in block.words or "-G" in block.words:
        return None
    return values.integer(block.option("pkeys", "pkey", "PKeys", "PKeyTable"))
