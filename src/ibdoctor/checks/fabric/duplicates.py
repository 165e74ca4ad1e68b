"""Two ports with one address."""

from collections.abc import Iterable, Iterator

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.fabric import UNICAST_LIDS, Fabric, Node
from ibdoctor.model.hardware import PortState
from ibdoctor.model.observations import Observation, shows
from ibdoctor.model.subjects import Subject

_MOST_NAMED = 4


def duplicate_guids(cluster: Cluster) -> Iterator[Observation]:
    """Scraps may show one port before and after it was moved."""
    for subnet in (each for each in cluster.fabric.subnets if each.complete):
        clashes = _shared((node.port_guid, node) for node in subnet.nodes if node.port_guid)
        # The ports of one card share its node GUID, under different numbers.
        cards = ((node.guid << 8 | node.end.port, node) for node in subnet.nodes if node.guid and not node.tier)
        clashes |= {key >> 8: nodes for key, nodes in _shared(cards).items() if nodes[0].port_guid not in clashes}
        for guid, nodes in clashes.items():
            yield from _clash("subnet.duplicate-guid", f"The GUID {guid:#018x}", nodes, cluster.fabric)


def duplicate_lids(cluster: Cluster) -> Iterator[Observation]:
    """Scraps of a listing may come from several subnets, each with its own LIDs."""
    for subnet in cluster.fabric.subnets:
        addressed = (node for node in subnet.nodes if subnet.complete and node.lid in UNICAST_LIDS)
        claims = ((node.lid + offset, node) for node in addressed for offset in range(1 << node.lmc))
        for lid, nodes in _shared(claims).items():
            # A port keeps its old LID until the manager gets to it.
            active = [
                node for node in nodes if any(each.status.state is not PortState.INIT for each in node.ports.values())
            ]
            if len({node.port_guid or node for node in active}) > 1:
                yield from _clash("subnet.duplicate-lid", f"LID {lid}", active, cluster.fabric)


def _shared(claims: Iterable[tuple[int, Node]]) -> dict[int, list[Node]]:
    firsts: dict[int, Node] = {}
    shared: dict[int, list[Node]] = {}
    for address, node in claims:
        if (first := firsts.setdefault(address, node)) is not node:
            shared.setdefault(address, [first]).append(node)
    return shared


def _clash(finding: str, address: str, nodes: list[Node], fabric: Fabric) -> Iterator[Observation]:
    subjects = [Subject((node.place(),)) if node.is_switch else fabric.subject(node.end) for node in nodes]
    proof = [node.quote for node in nodes[:_MOST_NAMED]]
    for index, subject in enumerate(subjects):
        other = subjects[0 if index else 1]
        yield shows(finding, subject, f"{address} is also in use at {other.label}.", *proof)


CHECKS = (duplicate_guids, duplicate_lids)
