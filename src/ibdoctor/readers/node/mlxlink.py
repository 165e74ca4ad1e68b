"""mlxlink and mstlink, as text or JSON."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import Cable, LinkLayer, ModuleReading, PhysicalState, Port, PortState
from ibdoctor.model.rates import Speed
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.fields import Fields
from ibdoctor.readers.node.embedded_json import Printed, printed_json

# 'State' is the physical layer's: Active does not say that a subnet manager has been there.
_STATES = {
    "active": PhysicalState.LINK_UP,
    "physical linkup": PhysicalState.LINK_UP,
    "polling": PhysicalState.POLLING,
    "disable": PhysicalState.DISABLED,
    "close port": PhysicalState.DISABLED,
    "sleep": PhysicalState.SLEEP,
}
_SENSORS = ("temperature [c]", "voltage [mv]", "rx power current [dbm]", "tx power current [dbm]")
_NUMBER = r"-?\d{1,6}(?:\.\d{1,6})?"
_READING = re.compile(rf"({_NUMBER}(?:,{_NUMBER}){{0,15}}) ?\[({_NUMBER})\.\.({_NUMBER})\]")
_ERROR_RATE = re.compile(r"\d{1,3}(?:\.\d+)?E-\d{1,3}", re.IGNORECASE)
_ETHERNET = re.compile(r"\b\d{1,3}G(?:bE|_|\b)")
_ENABLED = ("enabled link speed", "enabled link speed (ext)")


def read(block: Block) -> Iterator[Port]:
    device = block.option("-d", "--device") if block.ran("mlxlink", "mstlink") else ""
    number = values.integer(block.option("-p", "--port")) if device else None
    reports = [list(_as_lines(printed)) for printed in printed_json(block.lines)] or _reports(block.lines)
    for lines in reports:
        # Fields takes no dot inside a name.
        port = _port(device, number or 0, Fields(replace(n, body=n.body.replace("(Ext.)", "(Ext)")) for n in lines))
        if port.speed or port.status_opcode or port.error_rate or port.cable != Cable():
            yield port


def _port(device: str, number: int, fields: Fields) -> Port:
    is_whole = fields.get(str, "loopback mode", "fec", "width") is not None
    physical = fields.get(lambda text: _STATES.get(text.lower()), "state") if is_whole else None
    is_down = physical is not None and physical.value is not PhysicalState.LINK_UP
    speed = fields.get(values.speed, "speed")
    return Port(
        device,
        number,
        state=Fact(PortState.DOWN, physical.quote) if physical and is_down else None,
        physical=physical,
        link_layer=fields.get(_link_layer, "speed", *_ENABLED) if is_whole else None,
        speed=speed,
        lanes=fields.get(values.lanes, "width") if speed else None,
        enabled_speeds=fields.get(_speeds, *_ENABLED),
        status_opcode=fields.get(values.integer, "status opcode"),
        error_rate=fields.get(_error_rate, "symbol ber", "effective physical ber"),
        cable=Cable(
            part=fields.text("vendor part number"),
            serial=fields.text("vendor serial number"),
            vendor=fields.text("vendor name"),
            speeds=fields.get(_speeds, "supported cable speed", "supported cable speed (ext)"),
            readings=_readings(fields),
        ),
    )


def _reports(lines: Sequence[Line]) -> list[Sequence[Line]]:
    starts = [n for n, line in enumerate(lines) if line.body.lower().startswith("operational info")] or [0]
    return [lines[start:end] for start, end in pairwise([*starts, len(lines)])]


def _as_lines(printed: Printed) -> Iterator[Line]:
    """The JSON has the text's sections and names, so it is read as that text."""
    whole = printed.value if isinstance(printed.value, dict) else {}
    output = _member(_member(whole, "result"), "output") or whole
    for section in output.values():
        for name, value in section.items() if isinstance(section, dict) else ():
            text = ",".join(map(str, value.get("values") or ())) if isinstance(value, dict) else value
            yield replace(printed.next_line_with(name), body=f"{name}: {text}")


def _member(value: Any, name: str) -> dict[str, Any]:
    found = value.get(name) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def _speeds(text: str) -> frozenset[Speed] | None:
    """By name, as the same bits mean other speeds on an Ethernet port."""
    return frozenset(Speed[name] for name in re.findall(values.SPEED_NAME, text.upper())) or None


def _link_layer(text: str) -> LinkLayer | None:
    return LinkLayer.INFINIBAND if _speeds(text) else LinkLayer.ETHERNET if _ETHERNET.search(text) else None


def _error_rate(text: str) -> float | None:
    return float(text) if _ERROR_RATE.fullmatch(text) else None


def _readings(fields: Fields) -> Fact[tuple[ModuleReading, ...]] | None:
    readings = []
    for name in _SENSORS:
        if found := fields.get(_READING.match, name):
            lanes, low, high = found.value.groups()
            label = name.partition(" [")[0].removesuffix(" current")
            readings.append(
                ModuleReading(found.quote, label, tuple(map(float, lanes.split(","))), float(low), float(high))
            )
    return Fact(tuple(readings), readings[0].quote) if readings else None
