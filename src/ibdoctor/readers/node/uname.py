"""The kernel's release, from uname, the boot banner or the head of a trace."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import Kernel
from ibdoctor.readers.blocks import Block

_RELEASE = r"(\d\.\d{1,2}\.\d[\w.+-]*)"
_IN_A_LINE = re.compile(rf"(?:^Linux \S+ |Not tainted |Tainted: [A-Z -]{{1,40}}){_RELEASE}")


def read(block: Block) -> Iterator[Kernel]:
    for line in block.lines:
        if match := _IN_A_LINE.search(line.body) or (block.ran("uname") and re.match(_RELEASE, line.body)):
            yield Kernel(Fact(match[1], line))
