"""flint and mstflint, query."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ibdoctor.model.hardware import Adapter
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas
from ibdoctor.readers.node.devices import adapter_at

_HEADER = re.compile(r"Image type:", re.IGNORECASE)


def read(block: Block) -> Iterator[Adapter]:
    if block.option("-i", "--image"):
        return  # A firmware file, not an adapter.
    device = block.option("-d", "--device") if block.ran("flint", "mstflint") else ""
    for _, line, body in stanzas(block.lines, _HEADER):
        fields = Fields(body)
        yield replace(
            adapter_at(device, line),
            guid=fields.get(lambda text: values.guid(text.partition(" ")[0]), "base guid", "guids"),
            firmware=fields.get(values.word, "fw version(running)", "fw version"),
            board_id=fields.get(values.word, "psid"),
        )
