"""lspci."""

import re
from collections.abc import Iterator

from ibdoctor.knowledge.hardware import adapter_chips, chip_named, chip_with_id
from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import Adapter
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block

_DEVICE = re.compile(rf"({values.PCI_ADDRESS}) ((?:infiniband|network|ethernet|fabric|020[078]|0c06).*)", re.IGNORECASE)
_IDS = re.compile(r"\b(?:15b3|1077):([0-9a-f]{4})\b", re.IGNORECASE)


def read(block: Block) -> Iterator[Adapter]:
    for line in block.lines:
        if device := _DEVICE.match(line.body):
            ids = _IDS.search(device[2])
            chip = chip_with_id(int(ids[1], 16)) if ids else chip_named(device[2], adapter_chips())
            if chip is not None:
                part_id = int(ids[1], 16) if ids else (*chip.ids, *chip.virtual_ids)[0]
                yield Adapter(line, pci_address=values.pci_address(device[1]) or "", part_id=Fact(part_id, line))
