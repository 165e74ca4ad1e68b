"""The tables of osu_latency, osu_bw and osu_bibw."""

import re
from collections.abc import Iterator

from ibdoctor.model.jobs import BenchmarkRow, MpiBenchmark
from ibdoctor.readers.blocks import Block

_TITLE = re.compile(r"#?\s*OSU MPI(?P<gpu>-CUDA|-ROCM)? (?P<kind>.{0,40}) Test", re.IGNORECASE)
_UNITS = {"latency": "usec", "bandwidth": "MB/sec", "bi-directional bandwidth": "MB/sec"}
_ROW = re.compile(r"(\d{1,12})\s+(\d{1,12}\.\d+)$")


def read(block: Block) -> Iterator[MpiBenchmark]:
    tables: list[tuple[str | None, list[BenchmarkRow]]] = []
    for line in block.lines:
        if title := _TITLE.match(line.body):
            tables.append((None if title["gpu"] else _UNITS.get(title["kind"].lower()), []))
        elif tables and (row := _ROW.match(line.body)):
            tables[-1][1].append(BenchmarkRow(line, int(row[1]), float(row[2])))
    return (MpiBenchmark(unit, tuple(rows)) for unit, rows in tables if unit and rows)
