"""What people ask many nodes at once, as in `clush -ab 'ibstat | grep Rate'`: values whose headers are gone."""

import re
from collections.abc import Iterator

from ibdoctor.model.documents import Record
from ibdoctor.model.evidence import Fact
from ibdoctor.model.peers import LooseValues
from ibdoctor.readers.blocks import Block

_HEADER = re.compile(r"CA\b|Port \d|Infiniband device|hca_id", re.IGNORECASE)
_FIELD = re.compile(
    r"(?:(?:firmware version|fw_ver):\s*+)?(?P<firmware>\d++\.\d++\.\d++)$"
    r"|(?:rate:\s*+)?(?P<rate>\d{1,4}(?:\.5)?)(?: Gb/sec|$)",
    re.IGNORECASE,
)
_NO_LINK = re.compile(r"state:.{0,20}down", re.IGNORECASE)


def read(block: Block) -> Iterator[Record]:
    is_glob = block.ran("cat") and "*/" in block.command and block.command.endswith(("/fw_ver", "/rate"))
    is_grepped = not block.ran("cat") and "|" in block.command
    if not (is_glob or is_grepped) or any(_HEADER.match(line.body) for line in block.lines):
        return
    fields = [
        (match, line) for line in block.lines if (match := _FIELD.match(line.body)) and (is_glob or ":" in line.body)
    ]
    firmware = tuple(Fact(match["firmware"], line) for match, line in fields if match["firmware"])
    rates = tuple(Fact(float(match["rate"]), line) for match, line in fields if match["rate"])
    # A port with no link shows a rate that means nothing.
    if any(_NO_LINK.match(line.body) for line in block.lines):
        rates = ()
    if firmware or rates:
        yield Record(block.origin, "sysfs" if is_glob else block.words[0], LooseValues(firmware, rates))
