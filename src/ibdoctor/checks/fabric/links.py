"""What the fabric's checks share: how to name a link in a finding, and what it is worth."""

import re
from collections.abc import Iterator, Sequence

from ibdoctor.knowledge.faceplates import faceplate_label
from ibdoctor.knowledge.hardware import Chip, chip_with_id, switch_chips
from ibdoctor.model.evidence import Quote
from ibdoctor.model.fabric import End, Fabric, Node, Subnet

_DIGITS = re.compile(r"\d+")
_UPLINK_COST = 100


def host_ports(subnet: Subnet) -> Iterator[Node]:
    return (node for node in subnet.nodes if not node.is_switch and node.ports and not node.is_internal)


def cost_at(fabric: Fabric, end: End, loss: float = 1) -> float:
    """Many hosts share an uplink, so any loss there outranks the whole of a host's link. `loss` is from 0 to 1."""
    link = fabric.peers.get(end)
    return loss + _UPLINK_COST * (link.joins_switches if link else end.node.tier > 1)


def blanks_at(fabric: Fabric, end: End) -> dict[str, object]:
    """For the commands in the knowledge base."""
    return blanks_of(link.ends if (link := fabric.peers.get(end)) else (end,))


def blanks_of(ends: Sequence[End]) -> dict[str, object]:
    """A switch's end comes first."""
    blanks: dict[str, object] = {"lid": ends[0].node.lid or "", "port": ends[0].port}
    if ends[0].node.is_switch:
        label = faceplate_label(ends[0].node, ends[0].port) if ends[0].port else ""
        blanks |= {"switch_LID": blanks["lid"], "switch_port": blanks["port"], "port_label": label or blanks["port"]}
    if (place := ends[-1].place).is_named_host:
        blanks |= {"host": place.node, "device": place.device if "_" in place.device else ""}
    return blanks


def family(node: Node) -> str:
    """node017 and node230 are of one family, and io01 of another.

    It goes by the description, which is the same whether or not the host itself has been read.
    """
    return _DIGITS.sub("", node.description.partition(" ")[0])


def chip_in(node: Node) -> Chip | None:
    if node.is_switch:
        return next((chip for chip in switch_chips() if node.device_id in chip.ids), None)
    return chip_with_id(node.device_id) if node.device_id else None


def numbered(name: str) -> list[str | int]:
    """A key that sorts leaf9 before leaf10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d{1,9})", name))]


def drops_at(end: End) -> Quote | None:
    """The line that shows that the port has had a link, and lost it."""
    counted = (reading.counts.get(end.port) for reading in reversed(end.node.readings))
    return next((counts.quote for counts in counted if counts and counts.value.get("LinkDownedCounter")), None)
