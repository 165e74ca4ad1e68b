"""ibdev2netdev, with or without -v."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import Adapter, LinkLayer, Port
from ibdoctor.model.subnet import Interface
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block

_ROW = re.compile(
    rf"(?:(?P<pci>{values.PCI_ADDRESS}) )?(?P<device>[\w.-]++) (?:\(MT(?P<part>\d{{4,5}}).{{0,300}}? fw (?P<fw>\S+) )?"
    r"port (?P<port>\d{1,3}) (?:\((?P<state>\w+) *\) )?==> (?P<name>[\w.-]+) \((?P<up>Up|Down)\)",
    re.IGNORECASE,
)


def read(block: Block) -> Iterator[Value]:
    for line in block.lines:
        if "==>" not in line.body or not (row := _ROW.match(" ".join(line.body.split()))):
            continue
        device, number, name = row["device"], int(row["port"]), row["name"]
        yield Adapter(
            line,
            device,
            values.pci_address(row["pci"] or "") or "",
            part_id=Fact(int(row["part"]), line) if row["part"] else None,
            firmware=Fact(row["fw"], line) if row["fw"] else None,
        )
        # Interfaces can be renamed at will, so only the usual names tell the protocol.
        layer = LinkLayer.ETHERNET if name.startswith(("en", "eth")) else None
        if name.startswith("ib"):
            layer = LinkLayer.INFINIBAND
            yield Interface(line, name, device, number, carrier=Fact(row["up"].lower() == "up", line))
        state = values.port_state(row["state"] or "")
        if layer:
            yield Port(device, number, state=Fact(state, line) if state else None, link_layer=Fact(layer, line))
