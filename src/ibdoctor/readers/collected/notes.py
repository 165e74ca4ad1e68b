"""What a capture says of itself: its version, and what it could not read."""

from collections.abc import Iterator

from ibdoctor.model import frames
from ibdoctor.model.evidence import Gap
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block


def read(block: Block) -> Iterator[Gap]:
    note, _, subject = block.command.partition(" ")
    if note == frames.NOT_CHECKED:
        because = " ".join(line.body for line in block.lines).strip()
        # Where a paste has lost the status, the doubt goes against 'healthy'.
        yield Gap(subject, because, (block.origin.host,) if block.origin.host else (), requested=block.status != 0)
    elif note == frames.SCAN and (values.integer(subject) or 0) > frames.VERSION:
        yield Gap("part of the scan", "a newer ibdoctor saved it; upgrade to read it all", requested=True)
