"""rdma link, as text or JSON."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from msgspec.structs import replace

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import LinkLayer, Port
from ibdoctor.model.subnet import Interface
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.fields import Fields
from ibdoctor.readers.node.embedded_json import printed_json
from ibdoctor.readers.node.listings import empty_listing

_LINK = re.compile(r"(?:link |\d+/\d+: )?([\w.-]++)/(\d{1,3}):? (?=subnet_prefix|state)")
_KEYS = ("subnet_prefix", "lid", "sm_lid", "state", "physical_state", "netdev")


def read(block: Block) -> Iterator[Value]:
    for command in ("rdma link", "rdma link show", "rdma dev"):
        yield from empty_listing(block, command)
    for index, line in enumerate(block.lines):
        if link := _LINK.match(line.body):
            wrapped = [] if "physical_state " in line.body else block.lines[index + 1 : index + 2]
            words = " ".join(each.body for each in (line, *wrapped)).split()
            yield from _link(link[1], int(link[2]), dict(pairwise(words)), line)
    for printed in printed_json(block.lines):
        for each in printed.objects():
            if "physical_state" in each and isinstance(each.get("ifname"), str) and isinstance(each.get("port"), int):
                yield from _link(each["ifname"], each["port"], each, printed.next_line_with(each["ifname"]))


def _link(device: str, number: int, pairs: Mapping[str, object], line: Line) -> Iterator[Value]:
    fields = Fields(replace(line, body=f"{key}: {pairs[key]}") for key in _KEYS if key in pairs)
    # The kernel gives a LID, even a void one, for every InfiniBand port and for no other.
    is_infiniband = "lid" in pairs
    yield Port(
        device,
        number,
        subnet_prefix=fields.get(values.guid, "subnet_prefix"),
        lid=fields.get(values.integer, "lid"),
        sm_lid=fields.get(values.integer, "sm_lid"),
        state=fields.get(values.port_state, "state"),
        physical=fields.get(values.physical_state, "physical_state"),
        link_layer=Fact(LinkLayer.INFINIBAND if is_infiniband else LinkLayer.ETHERNET, line),
    )
    if is_infiniband and (name := fields.text("netdev")):
        yield Interface(line, name.value, device, number)
