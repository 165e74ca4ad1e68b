"""mlxfwmanager and mlxup, as text or XML."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import Adapter
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.fields import Fields, stanzas
from ibdoctor.readers.node.devices import adapter_at

_HEADER = re.compile(r"Device Type:", re.IGNORECASE)
_FIRMWARE = re.compile(r"FW( \(Running\))?\s++(\d[\d.]++)\s++(\S+)")
_XML_DEVICE = re.compile(r'<Device pciName="([^"]++)"(?:.{0,200}? psid="([^"]++)")?')
_XML_FIRMWARE = re.compile(r'<FW current="(\d[\d.]++)"')
_LINES_TO_THE_VERSIONS = 8


def read(block: Block) -> Iterator[Adapter]:
    for _, line, body in stanzas(block.lines, _HEADER):
        fields = Fields(body)
        if device := fields.text("pci device name"):
            adapter = replace(
                adapter_at(device.value, line),
                board_id=fields.get(values.word, "psid"),
                description=fields.text("description"),
            )
            yield _with_firmware(adapter, body)
    for index, line in enumerate(block.lines):
        if element := _XML_DEVICE.match(line.body):
            below = block.lines[index : index + _LINES_TO_THE_VERSIONS]
            firmware = next((Fact(m[1], each) for each in below if (m := _XML_FIRMWARE.search(each.body))), None)
            board = Fact(element[2], line) if element[2] else None
            yield replace(adapter_at(element[1], line), board_id=board, firmware=firmware)


def _with_firmware(adapter: Adapter, lines: Sequence[Line]) -> Adapter:
    """The running version, where it is listed, follows the one in flash and is the one that counts."""
    for line in lines:
        if row := _FIRMWARE.match(line.body):
            adapter = replace(adapter, firmware=Fact(row[2], line))
            if (values.version(row[3]) or ()) > (values.version(row[2]) or ()):
                adapter = replace(adapter, newer_firmware=Fact(row[3], line))
    return adapter
