"""A node-name-map: a GUID and a quoted name on each line."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Gap, Value
from ibdoctor.model.surveys import NodeNames
from ibdoctor.readers.blocks import Block

_ENTRY = re.compile(r"""(?:0x)?([0-9a-f]{8,16})[\s,;]++(?:"([^"]++)"|([^#"]++))""", re.IGNORECASE)


def read(block: Block) -> Iterator[Value]:
    matches = filter(None, (_ENTRY.match(line.body) for line in block.lines))
    if names := {int(match[1], 16): (match[2] or match[3]).strip() for match in matches}:
        yield NodeNames(names)
    else:
        yield Gap("the node-name-map", 'no line has the form 0x0002c90300001234 "name"', requested=True)
