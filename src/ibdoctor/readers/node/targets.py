"""Which port a management query was about."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import Port, named_by_lid
from ibdoctor.readers.blocks import Block, Line

_BY_LID = re.compile(r"Lid (\d{1,5}) port (\d{1,3})", re.IGNORECASE)
_BY_ROUTE = re.compile(r"DR path .{0,40}; ([\d,]++) port (\d{1,3})", re.IGNORECASE)


def queried_port(header: Line | None, block: Block) -> Port:
    """From a header such as '# Port info: Lid 12 port 2'. With none, it is taken for a local port."""
    if header and (by_lid := _BY_LID.search(header.body)):
        return Port(named_by_lid(int(by_lid[1])), int(by_lid[2]), lid=Fact(int(by_lid[1]), header))
    if header and (route := _BY_ROUTE.search(header.body)):
        return Port(block.option("-C") if route[1] == "0" else f"route {route[1]}", int(route[2]))
    return Port(block.option("-C"), 0)


def query_answers(block: Block, header: re.Pattern[str]) -> Iterator[tuple[Line | None, Sequence[Line]]]:
    """Each header with the lines below it, or the whole block where grep has left no header."""
    starts = [n for n, line in enumerate(block.lines) if header.match(line.body)]
    if not starts:
        yield None, block.lines
    for start, end in pairwise([*starts, len(block.lines)]):
        yield block.lines[start], [line for line in block.lines[start + 1 : end] if line.body]
