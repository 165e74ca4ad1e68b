"""A ping that got no answer says what the author would have said."""

import re
from collections.abc import Iterator

from ibdoctor.model.statements import Complaint, Statement
from ibdoctor.readers.blocks import Block

_UNANSWERED = re.compile(
    r"From \S+ .{0,80}Destination Host Unreachable|\d+ packets transmitted, 0 (?:packets )?received"
)


def read(block: Block) -> Iterator[Statement]:
    if line := next((line for line in block.lines if _UNANSWERED.match(line.body)), None):
        yield Statement(Complaint.UNREACHABLE, line)
