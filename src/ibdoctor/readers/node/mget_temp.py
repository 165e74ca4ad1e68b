"""mget_temp, once or in a loop. The highest reading counts."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import AdapterTemperature
from ibdoctor.readers.blocks import Block

_READING = re.compile(r"(?<!\S)(1[0-4]\d|\d\d)$")


def read(block: Block) -> Iterator[AdapterTemperature]:
    lines = block.lines if "mget_temp" in block.command else ()
    readings = [
        Fact(int(match[1]), line) for line in lines if len(line.body) < 40 and (match := _READING.search(line.body))
    ]
    if readings:
        yield AdapterTemperature(max(readings, key=lambda each: each.value))
