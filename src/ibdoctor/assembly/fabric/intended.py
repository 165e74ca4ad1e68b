"""The cables that a plan or an earlier scan says should be there, with their ends looked up in the fabric."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ibdoctor.model.evidence import Gap
from ibdoctor.model.fabric import End, Intended, IntendedCable, Node, Subnet
from ibdoctor.model.subjects import Place
from ibdoctor.model.surveys import PlannedCable, PlannedEnd

_MOST_PORTS_OF_A_HOST_BY_NUMBER = 2


def intended_cables(subnets: Sequence[Subnet], plan: Sequence[PlannedCable]) -> tuple[IntendedCable, ...] | Gap:
    """A plan overrules an earlier scan. One that cannot be used is a Gap."""
    wanted = plan or list(_as_they_were(subnets))
    if not wanted:
        return ()
    if not any(subnet.complete for subnet in subnets):
        return Gap("the cabling plan", "it needs a whole fabric: --fabric, or ibnetdiscover's output", requested=True)
    register = _Register(subnets, wanted)
    found = []
    for cable in wanted:
        one, other = sorted(map(register.look_up, cable.ends), key=_height)
        found.append(IntendedCable(cable.quote, (one, other), bool(plan)))
    if plan and not any(cable.ends[0].ends and cable.ends[1].ends for cable in found):
        because = "none of its cables has names that the fabric uses; --node-name-map can give the fabric the plan's"
        return Gap("the cabling plan", because, requested=True)
    return tuple(found)


def _height(end: Intended) -> int:
    return end.ends[0].node.tier if end.ends else end.is_switch


def _as_they_were(subnets: Sequence[Subnet]) -> Iterator[PlannedCable]:
    for subnet in subnets:
        for link in subnet.earlier.cables() if subnet.earlier and subnet.complete else ():
            one, other = (
                PlannedEnd(end.node.name, end.port, end.node.device, end.node.port_guid, end.node.is_switch)
                for end in link.ends
            )
            yield PlannedCable(link.quote, (one, other))


class _Register:
    """By GUID first, and then by name, so that a card or a switch that was replaced is still found."""

    def __init__(self, subnets: Sequence[Subnet], wanted: Sequence[PlannedCable]) -> None:
        self._by_guid: dict[int, list[Node]] = {}
        self._by_name: dict[str, list[Node]] = {}
        for node in (node for subnet in subnets for node in subnet.nodes):
            for guid in {node.guid, node.port_guid} - {0}:
                self._by_guid.setdefault(guid, []).append(node)
            for name in {_plain(node.name), _plain(node.description), _plain(f"{node.name} {node.device}")}:
                self._by_name.setdefault(name, []).append(node)
        ends = [end for cable in wanted for end in cable.ends]
        self._switch_names = {end.name for end in ends if end.port > _MOST_PORTS_OF_A_HOST_BY_NUMBER}
        self._guids_by_name = Counter(name for name, _ in {(end.name, end.guid) for end in ends if not end.device})

    def look_up(self, end: PlannedEnd) -> Intended:
        nodes = self._by_guid.get(end.guid) or self._named(end)
        if nodes and nodes[0].is_switch:
            switches = (node for node in nodes if node.is_switch)
            ends = tuple(End(node, port) for node in switches for port in ((end.port,) if end.port else node.ports))
        else:
            ends = tuple(node.end for node in _adapters(nodes, end))
        if not ends:
            return Intended(self._absent(end), ())
        return Intended(
            ends[0].place if len(ends) == 1 else Place(ends[0].node.name, is_switch=nodes[0].is_switch), ends
        )

    def _named(self, end: PlannedEnd) -> list[Node]:
        """A name that the factory gave to many says nothing about which is meant."""
        if end.guid and not end.device and self._guids_by_name[end.name] > 1:
            return []
        name = _plain(end.name)
        return self._by_name.get(name) or self._by_name.get(name.partition(".")[0], [])

    def _absent(self, end: PlannedEnd) -> Place:
        if end.is_switch or (end.name in self._switch_names and not end.guid):
            is_ambiguous = self._guids_by_name[end.name] > 1
            return Place(f"switch {end.guid:#018x}" if is_ambiguous else end.name, port=end.port, is_switch=True)
        host, _, device = end.name.partition(" ")
        return Place(end.name, end.device, end.port) if " " in device or end.device else Place(host, device, end.port)


def _adapters(nodes: list[Node], end: PlannedEnd) -> list[Node]:
    """A plan may call mlx5_0 what describes itself as HCA-1. A name in another scheme is ignored."""
    scheme = end.device[:3].lower()
    if end.device and not end.guid and any(node.device[:3].lower() == scheme for node in nodes):
        nodes = [node for node in nodes if node.device.lower() == end.device.lower()]
    if len({node.guid for node in nodes}) == 1:
        return [node for node in nodes if end.port in node.ports] or nodes
    return nodes


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
