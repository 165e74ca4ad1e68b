"""mlxlink and mstlink."""

import re
from collections.abc import Iterator, Sequence

from ibdoctor.model.hardware import Cable, Port
from ibdoctor.model.rates import Speed
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.fields import Fields


def read(block: Block) -> Iterator[Port]:
    device = block.option("-d", "--device") if block.ran("mlxlink", "mstlink") else ""
    number = values.integer(block.option("-p", "--port")) if device else None
    for lines in _reports(block.lines):
        fields = Fields(lines)
        port = Port(
            device,
            number or 0,
            state=fields.get(values.port_state, "state") if fields.text("loopback mode", "fec", "width") else None,
            physical=fields.get(values.physical_state, "physical state"),
            speed=fields.get(values.speed, "speed"),
            lanes=fields.get(values.lanes, "width") if fields.get(values.speed, "speed") else None,
            enabled_speeds=fields.get(_speeds, "enabled link speed", "enabled link speed (ext)"),
            status_opcode=fields.get(values.integer, "status opcode"),
            cable=Cable(
                part=fields.text("vendor part number"),
                serial=fields.text("vendor serial number"),
                vendor=fields.text("vendor name"),
                speeds=fields.get(_speeds, "supported cable speed", "supported cable speed (ext)"),
            ),
        )
        if port.speed or port.status_opcode or port.cable != Cable():
            yield port


def _reports(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    starts = [n for n, line in enumerate(lines) if line.body.lower().startswith("operational info")] or [0]
    return (lines[start:end] for start, end in zip(starts, [*starts[1:], len(lines)], strict=True))


def _speeds(text: str) -> frozenset[Speed] | None:
    """By name, as the same bits mean other speeds on an Ethernet port."""
    return frozenset(Speed[name] for name in re.findall(values.SPEED_NAME, text.upper())) or None
