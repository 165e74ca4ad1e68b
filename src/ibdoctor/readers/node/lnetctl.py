"""lnetctl net show. Pastes lose YAML's indentation, so it is read by lines."""

import re
from collections.abc import Iterator

from ibdoctor.model.system import LnetInterface
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas

_HEADER = re.compile(r"(?:-\s++)?nid: (\S++)")


def read(block: Block) -> Iterator[LnetInterface]:
    for header, _, body in stanzas(block.lines, _HEADER):
        up = Fields(body).get({"up": True, "down": False}.get, "status")
        if up and "@o2ib" in header[1]:
            yield LnetInterface(header[1], up)
