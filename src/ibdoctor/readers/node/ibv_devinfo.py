"""ibv_devinfo, with or without -v."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Value
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.rates import Speed
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas
from ibdoctor.readers.node.flattened import unflattened
from ibdoctor.readers.node.listings import no_verbs_devices

_HEADER = re.compile(r"hca_id:\s*(?P<name>[\w.-]+)|port:\s*(?P<port>\d{1,3})$", re.IGNORECASE)


def read(block: Block) -> Iterator[Value]:
    device = ""
    yield from no_verbs_devices(block)
    for header, line, body in stanzas(unflattened(block.lines), _HEADER):
        fields = Fields(body)
        if header["name"]:
            device = header["name"]
            yield Adapter(
                line,
                device,
                guid=fields.get(values.guid, "node_guid"),
                system_guid=fields.get(values.guid, "sys_image_guid"),
                part_id=fields.get(values.integer, "vendor_part_id"),
                firmware=fields.get(values.word, "fw_ver"),
                board_id=fields.get(values.word, "board_id"),
            )
        if fields.text("active_mtu", "port_lid") or "PORT_" in str(fields.text("state")):
            yield _port(device, int(header["port"] or 0), fields)


def _port(device: str, number: int, fields: Fields) -> Port:
    return Port(
        device,
        number,
        lid=fields.get(values.integer, "port_lid"),
        sm_lid=fields.get(values.integer, "sm_lid"),
        state=fields.get(values.port_state, "state"),
        physical=fields.get(values.physical_state, "phys_state"),
        link_layer=fields.get(values.link_layer, "link_layer"),
        speed=fields.get(coded_speed, "active_speed"),
        lanes=fields.get(values.lanes, "active_width"),
        active_mtu=fields.get(values.integer, "active_mtu"),
        max_mtu=fields.get(values.integer, "max_mtu"),
        capabilities=fields.get(values.integer, "port_cap_flags"),
    )


def coded_speed(text: str) -> Speed | None:
    code = re.search(r"\((\d{1,3})\)", text)
    return max(Speed.in_mask(int(code[1])), default=None) if code else None
