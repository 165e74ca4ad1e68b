"""/etc/os-release and /etc/redhat-release."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import Distribution
from ibdoctor.readers.blocks import Block

_NAME = re.compile(
    r'PRETTY_NAME="?([^"]++)"?|((?:CentOS|Red Hat|Rocky|Alma|Scientific)[\w ]{0,30} release \d[\w. ()]*+)'
)


def read(block: Block) -> Iterator[Distribution]:
    for line in block.lines:
        if match := _NAME.fullmatch(line.body):
            yield Distribution(Fact(match[1] or match[2], line))
