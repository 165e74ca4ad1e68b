"""opensm.conf."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.subnet import ManagerSettings
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block

_SETTING = re.compile(r"(guid|virt_enabled)\s++(0x[0-9a-fA-F]{1,16}|\d)")


def read(block: Block) -> Iterator[ManagerSettings]:
    found = {
        setting[1]: Fact(values.integer(setting[2]) or 0, line)
        for line in block.lines
        if (setting := _SETTING.fullmatch(line.body))
    }
    if found:
        guid = found.get("guid")
        yield ManagerSettings(guid if guid and guid.value else None, found.get("virt_enabled"))
