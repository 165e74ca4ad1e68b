"""The ACS control register, as setpci reads it."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.pci import PciDevice
from ibdoctor.readers.blocks import Block

_READS_ACS = re.compile(r"ECAP_ACS\+(?:0x)?6\.w(?!=)", re.IGNORECASE)
_REGISTER = re.compile(r"(?:\S++ )?(00[0-7][0-9a-f])$")
_REDIRECTS = 0x4 | 0x8


def read(block: Block) -> Iterator[PciDevice]:
    if _READS_ACS.search(block.command) or any(_READS_ACS.search(line.body) for line in block.lines):
        registers = ((line, match[1]) for line in block.lines if (match := _REGISTER.match(line.body)))
        if line := next((line for line, register in registers if int(register, 16) & _REDIRECTS), None):
            yield PciDevice(line, "", acs_redirects=Fact(True, line), is_bridge=True)
