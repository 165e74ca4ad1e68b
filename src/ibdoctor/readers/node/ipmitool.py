"""ipmitool sel list and elist."""

from collections.abc import Iterator

from ibdoctor.model.system import BoardEvent
from ibdoctor.readers.blocks import Block


def read(block: Block) -> Iterator[BoardEvent]:
    for line in block.lines:
        cells = [cell.strip() for cell in line.body.split("|")]
        if len(cells) >= 6 and cells[5].lower() == "asserted":
            yield BoardEvent(line, sensor=cells[3], event=cells[4])
