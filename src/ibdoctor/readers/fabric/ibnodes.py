"""ibswitches, ibhosts and ibnodes."""

import re
from collections.abc import Iterator

from ibdoctor.model.fabric import NodeKind
from ibdoctor.model.surveys import Listing, Mention, Row
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fabric.common import FLAGS, GUID, Flow, number, tidy

_NODE = re.compile(
    rf"""\b(Switch|Ca)\s*+:\s++({GUID})\s+ports\s+(\d{{1,3}})\s+"([^"]{{0,128}})"
    (?:\s+(?:enhanced|base)\s+port\s+0\s+lid\s+(\d{{1,5}}))?""",
    FLAGS,
)


def read(block: Block) -> Iterator[Listing]:
    rows = []
    for match, line in Flow(block.lines).matches(_NODE):
        kind = NodeKind.SWITCH if match[1].lower() == "switch" else NodeKind.ADAPTER
        node = Mention(tidy(match[4]), 0, kind, int(match[2], 16), lid=number(match[5]), port_count=int(match[3]))
        rows.append(Row(line, node))
    if rows:
        yield Listing("ibnodes", rows)
