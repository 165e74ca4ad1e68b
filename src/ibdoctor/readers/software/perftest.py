"""The result tables of ib_write_bw, ib_read_lat and their kin."""

import re
from collections.abc import Iterator

from ibdoctor.model.jobs import Benchmark, BenchmarkRow
from ibdoctor.readers.blocks import Block

_DEVICE = re.compile(r"\bDevice\s*: (\w+)", re.IGNORECASE)
_HEADER = re.compile(r"BW average\[(Gb/sec|Mi?B/sec)\]|t_typical\[(usec)\]")
_ROW = re.compile(r"(\d{1,12})\s+\d+((?:\s+\d{1,12}\.\d+){3,})")
# After the size and the iterations come the peak and the average, or the least, most and typical latency.
_BANDWIDTH_COLUMN, _LATENCY_COLUMN = 1, 2


def read(block: Block) -> Iterator[Benchmark]:
    device = ""
    tables: list[tuple[str, str, list[BenchmarkRow]]] = []
    for line in block.lines:
        if named := _DEVICE.search(line.body):
            device = named[1]
        elif header := _HEADER.search(line.body):
            tables.append((device, header[1] or header[2], []))
        elif tables and (row := _ROW.match(line.body)):
            _, unit, rows = tables[-1]
            column = _LATENCY_COLUMN if unit == "usec" else _BANDWIDTH_COLUMN
            rows.append(BenchmarkRow(line, int(row[1]), float(row[2].split()[column])))
    return (Benchmark(name, unit, tuple(rows)) for name, unit, rows in tables if rows)
