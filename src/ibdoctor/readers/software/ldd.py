"""ldd."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.jobs import Linkage
from ibdoctor.readers.blocks import Block

_LIBRARY = re.compile(r"(lib[\w+.-]++)\s+=>\s+(?:not found|(/\S+))")


def read(block: Block) -> Iterator[Linkage]:
    paths = {match[1]: Fact(match[2] or "", line) for line in block.lines if (match := _LIBRARY.match(line.body))}
    if paths:
        yield Linkage(paths)
