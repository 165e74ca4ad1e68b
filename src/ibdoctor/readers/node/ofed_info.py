"""ofed_info, whole or with -s or -n."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import VendorStack
from ibdoctor.readers.blocks import Block

_RELEASE = r"(\d{1,2}\.\d{1,2}-[\d.]*\d)"
_HEADLINE = re.compile(rf"(?:MLNX_OFED_LINUX|OFED-internal)-{_RELEASE}(?: \(OFED[^)]*\))?:?$")


def read(block: Block) -> Iterator[VendorStack]:
    for line in block.lines:
        if match := _HEADLINE.match(line.body) or (block.ran("ofed_info") and re.fullmatch(_RELEASE, line.body)):
            yield VendorStack(Fact(match[1], line))
