"""mlxcables."""

import re
from collections.abc import Iterator

from ibdoctor.model.hardware import Cable, Port
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas

_HEADER = re.compile(r"Cable name\s*+:\s*+(\S+?)_cable(?:_(\d{1,2}))?$", re.IGNORECASE)


def read(block: Block) -> Iterator[Port]:
    listed = list(stanzas(block.lines, _HEADER))
    if not listed and block.ran("mlxcables") and (cable := _cable(Fields(block.lines))).part:
        yield Port("", 0, cable=cable)
    for header, _, body in listed:
        cable = _cable(Fields(body))
        # The second cage of a ConnectX-4 or later is the first port of its own PCI function.
        is_second_function = header[2] == "1" and "pciconf" in header[1] and "." not in header[1]
        yield Port(f"{header[1]}.1" if is_second_function else header[1], 0, cable=cable)


def _cable(fields: Fields) -> Cable:
    return Cable(fields.text("part number"), fields.text("serial number"), fields.text("vendor"))
