"""ethtool -i."""

import re
from collections.abc import Iterator

from ibdoctor.model.hardware import Adapter
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas

_HEADER = re.compile(r"driver:\s*(?:mlx[45]|ib_ipoib|ipoib)", re.IGNORECASE)
_BOARD = re.compile(r"\((\w+)\)")


def read(block: Block) -> Iterator[Adapter]:
    for _, line, body in stanzas(block.lines, _HEADER):
        fields = Fields(body)
        if address := fields.get(values.pci_address, "bus-info"):
            yield Adapter(
                line,
                pci_address=address.value,
                firmware=fields.get(values.word, "firmware-version"),
                board_id=fields.get(lambda text: next(iter(_BOARD.findall(text)), None), "firmware-version"),
            )
