"""ibstatus."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import DeviceListing, Port
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas
from ibdoctor.readers.node.flattened import unflattened

_HEADER = re.compile(r"Infiniband device ['\"]?([\w.-]+)['\"]? port (\d{1,3})", re.IGNORECASE)
_NO_DEVICE = re.compile(r"Fatal error: +(?:No devices|device '\*': sys files not found)")


def read(block: Block) -> Iterator[Value]:
    for line in block.lines:
        if _NO_DEVICE.search(line.body):
            yield DeviceListing(line, ())
    for header, _, body in stanzas(unflattened(block.lines), _HEADER):
        fields = Fields(body)
        gid = fields.get(values.gid, "default gid")
        yield Port(
            header[1],
            int(header[2]),
            guid=gid and Fact(gid.value % 2**64, gid.quote),
            subnet_prefix=gid and Fact(gid.value >> 64, gid.quote),
            lid=fields.get(values.integer, "base lid"),
            sm_lid=fields.get(values.integer, "sm lid"),
            state=fields.get(values.port_state, "state"),
            physical=fields.get(values.physical_state, "phys state"),
            link_layer=fields.get(values.link_layer, "link_layer"),
            rate=fields.get(values.number, "rate"),
            speed=fields.get(values.speed, "rate"),
            lanes=fields.get(values.lanes, "rate"),
        )
