"""fi_info and fi_info -l."""

import re
from collections.abc import Iterator

from ibdoctor.model.jobs import FabricProviders
from ibdoctor.readers.blocks import Block

_PROVIDER = re.compile(r"provider:\s+([\w;]+)$", re.IGNORECASE)
_LISTED = re.compile(r"(\w+):$")


def read(block: Block) -> Iterator[FabricProviders]:
    form = _LISTED if block.words == ["fi_info", "-l"] else _PROVIDER
    found = [(line, match[1].lower()) for line in block.lines if (match := form.match(line.body))]
    if found:
        complete = block.words in (["fi_info"], ["fi_info", "-l"]) and not block.is_filtered
        names = frozenset(name for _, layers in found for name in layers.split(";"))
        yield FabricProviders(found[0][0], names, complete)
