"""What people ask many nodes at once, as in `clush -ab 'ibstat | grep Rate'`: values whose headers are gone."""

import re
from collections.abc import Iterator

from ibdoctor.model.documents import Record
from ibdoctor.model.evidence import Fact
from ibdoctor.model.peers import LooseValues
from ibdoctor.readers.blocks import Block

_HEADER = re.compile(r"CA\b|Port \d|Infiniband device|hca_id", re.IGNORECASE)
_FIRMWARE = re.compile(r"(?:(?:Firmware version|fw_ver):\s*+)?(\d++\.\d++\.\d++)", re.IGNORECASE)
_RATE = re.compile(r"Rate:\s*+(\d{1,4}(?:\.5)?)", re.IGNORECASE)


def read(block: Block) -> Iterator[Record]:
    is_glob = block.ran("cat") and "*/fw_ver" in block.command
    is_grepped = not block.ran("cat") and "|" in block.command
    if not (is_glob or is_grepped) or any(_HEADER.match(line.body) for line in block.lines):
        return
    firmware = tuple(Fact(match[1], line) for line in block.lines if (match := _FIRMWARE.fullmatch(line.body)))
    rates = tuple(Fact(float(match[1]), line) for line in block.lines if (match := _RATE.fullmatch(line.body)))
    # With their states, rates are read as those of ports.
    if any(line.body.lower().startswith("state:") for line in block.lines):
        rates = ()
    if firmware or rates:
        yield Record(block.origin, "sysfs" if is_glob else block.words[0], LooseValues(firmware, rates))
