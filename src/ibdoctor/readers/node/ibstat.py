"""ibstat, whole or for one port."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ibdoctor.model.evidence import Value
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas
from ibdoctor.readers.node.flattened import unflattened
from ibdoctor.readers.node.listings import empty_listing

_HEADER = re.compile(r"CA:? +['\"]?(?P<name>[\w.-]+)['\"]?$|Port (?P<port>\d{1,3}):$", re.IGNORECASE)
_STATES = re.compile(r"State: \w+ Physical state: \w+", re.IGNORECASE)
_LINES_OF_A_PORT = 9


def read(block: Block) -> Iterator[Value]:
    device, found = "", False
    yield from empty_listing(block, "ibstat")
    for header, line, body in stanzas(unflattened(block.lines), _HEADER):
        fields = Fields(body)
        if header["name"]:
            device = header["name"]
            yield Adapter(
                line,
                device,
                guid=fields.get(values.guid, "node guid"),
                system_guid=fields.get(values.guid, "system image guid"),
                part_id=fields.get(lambda text: values.integer(text.upper().removeprefix("MT")), "ca type"),
                firmware=fields.get(values.word, "firmware version"),
            )
        if fields.text("physical state", "rate") or (header["port"] and fields.text("state")):
            yield _port(device, int(header["port"] or 0), fields)
            found = True
    if not found:
        yield from _without_headers(block)


def _without_headers(block: Block) -> Iterator[Port]:
    """People cut the output down to the state lines. mlxlink has the same two, with a blank before the colon."""
    lines = [line for line in block.lines if line.body]
    starts = [n for n, (one, two) in enumerate(pairwise(lines)) if _STATES.fullmatch(f"{one.body} {two.body}")]
    # A search for the ports that are down hides those that are up.
    if not starts and block.ran("ibstat") and not re.search("down|init|-v", block.command, re.IGNORECASE):
        starts = [n for n, line in enumerate(lines) if line.body.startswith("State: ")]
    for number, (start, end) in enumerate(pairwise([*starts, len(lines)]), 1):
        yield _port("", number if len(starts) > 1 else 0, Fields(lines[start : min(end, start + _LINES_OF_A_PORT)]))


def _port(device: str, number: int, fields: Fields) -> Port:
    return Port(
        device,
        number,
        guid=fields.get(values.guid, "port guid"),
        lid=fields.get(values.integer, "base lid"),
        sm_lid=fields.get(values.integer, "sm lid"),
        state=fields.get(values.port_state, "state"),
        physical=fields.get(values.physical_state, "physical state"),
        link_layer=fields.get(values.link_layer, "link layer"),
        rate=fields.get(values.number, "rate"),
        speed=fields.get(values.speed, "rate"),
        capabilities=fields.get(values.integer, "capability mask"),
    )
