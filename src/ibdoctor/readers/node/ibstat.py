"""ibstat, whole or for one port."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Value
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas
from ibdoctor.readers.node.flattened import unflattened
from ibdoctor.readers.node.listings import empty_listing

_HEADER = re.compile(r"CA:? +['\"]?(?P<name>[\w.-]+)['\"]?$|Port (?P<port>\d{1,3}):$", re.IGNORECASE)


def read(block: Block) -> Iterator[Value]:
    device = ""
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
