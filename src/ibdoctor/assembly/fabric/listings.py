"""Joins the rows of the tools' listings into nodes and cables."""

from collections.abc import Iterable, Mapping, Sequence

from ibdoctor.assembly.fabric.drafts import Draft, Drafts
from ibdoctor.assembly.fabric.naming import sounds_like_an_adapter
from ibdoctor.assembly.merging import merge
from ibdoctor.model.evidence import Fact, Quote
from ibdoctor.model.fabric import CounterReading, Incident, NodeKind, NodePort, PortStatus, Trouble
from ibdoctor.model.surveys import Listing, Mention, Row

_MOST_PORTS_OF_AN_ADAPTER = 2
_FEWEST_PORTS_OF_A_SWITCH = 3
_NO_STATUS = PortStatus()


def join_listings(listings: Sequence[Listing]) -> list[Draft]:
    """Where listings disagree, the later one wins."""
    drafts = Drafts(row for listing in listings for row in listing.rows)
    nodes: dict[Draft, None] = {}
    for listing in listings:
        _Joining(listing, drafts, nodes).run()
    for node in nodes:
        node.kind = node.kind or _kind_by_itself(node)
    for node in nodes:
        if not node.kind and not node.peers and not node.description and node.lid:
            # A bare LID and port may be either kind, and only a switch's port is named by its number.
            node.kind, node.description = NodeKind.SWITCH, f"LID {node.lid}"
        node.kind = node.kind or _kind_by_its_peers(node)
    return list(nodes)


class _Joining:
    def __init__(self, listing: Listing, drafts: Drafts, nodes: dict[Draft, None]) -> None:
        self._listing, self._drafts, self._nodes = listing, drafts, nodes
        self._own_ports: dict[Draft, set[int]] = {}
        self._wired: set[tuple[Draft, int]] = set()
        self._counts: dict[Draft, dict[int, Fact[Mapping[str, int]]]] = {}
        self._quotes: dict[Draft, dict[tuple[int, str], Quote]] = {}
        self._speakers = {_cable(row.near, row.far): row.near for row in listing.rows if row.far}

    def run(self) -> None:
        for row in self._listing.rows:
            self._take(row)
        for node, counts in self._counts.items():
            is_wide = any(count >> 32 for each in counts.values() for count in each.value.values())
            first = next(iter(counts.values())).quote
            node.readings.append(CounterReading(first, counts, self._listing.time, is_wide, self._quotes[node]))
        for node, ports in self._own_ports.items() if self._listing.whole_switches else ():
            node.is_listed = node.is_listed or _is_whole(ports, self._listing.tool)
        self._follow_lost_routes()

    def _take(self, row: Row) -> None:
        near, port = self._node(row, row.near), row.near.port
        self._own_ports.setdefault(near, set()).add(port)
        if row.status:
            self._note_status(near, port, row, row.status)
        elif port:
            near.ports.setdefault(port, NodePort(row.quote, _NO_STATUS))
        if row.far:
            # A vague mention of the far end is made good by that end's own line.
            far = row.far if self._drafts.of(row.far) else self._speakers.get(_cable(row.far, row.near), row.far)
            self._connect(row, near, self._node(row, far), far.port)
        if row.counts is not None:
            self._counts.setdefault(near, {})[port] = Fact(row.counts, row.quote)
            self._quotes.setdefault(near, {}).update({(port, name): each for name, each in row.count_quotes.items()})
        if row.trouble:
            near.incidents[row.trouble, port] = Incident(row.quote, row.trouble, port)

    def _node(self, row: Row, mention: Mention) -> Draft:
        node = self._drafts.of(mention)
        if node is None:
            node = Draft(row.quote)
            node.learn(mention)
        self._nodes[node] = None
        return node

    def _note_status(self, node: Draft, port: int, row: Row, status: PortStatus) -> None:
        known = node.ports.get(port)
        if status.is_down:
            _unplug(node, port)
        if known is None or known.status.is_down != status.is_down or _has_changed(known.status, status):
            node.ports[port] = NodePort(row.quote, status)
        elif (merged := merge(status, known.status)) != known.status:
            node.ports[port] = NodePort(row.quote, merged)

    def _connect(self, row: Row, near: Draft, far: Draft, far_port: int) -> None:
        port = row.near.port
        if near.peers.get(port) != (far, far_port):
            if self._listing.whole_switches and (near, port) in self._wired and near.kind is not NodeKind.SWITCH:
                near = self._twin(near, port, row)
            elif self._listing.whole_switches and (far, far_port) in self._wired and far.kind is not NodeKind.SWITCH:
                far = self._twin(far, far_port, row)
            _unplug(near, port)
            _unplug(far, far_port)
            near.peers[port], far.peers[far_port] = (far, far_port), (near, port)
        if far_port not in far.ports or far.ports[far_port].status.is_down:
            far.ports[far_port] = NodePort(row.quote, _NO_STATUS)
        self._wired.update(((near, port), (far, far_port)))

    def _twin(self, adapter: Draft, port: int, row: Row) -> Draft:
        """The tools take two adapters with one GUID for a single port with two cables."""
        twin = adapter.twin(row.quote)
        twin.ports[port] = NodePort(row.quote, row.status or _NO_STATUS)
        self._nodes[twin] = None
        return twin

    def _follow_lost_routes(self) -> None:
        guid = self._listing.origin_guid
        origin = next((node for node in self._own_ports if guid and guid in (node.port_guid, node.guid)), None)
        for route in self._listing.lost_routes if origin else ():
            node = _at_the_end_of(route.ports[:-1], origin)
            if node and (port := route.ports[-1]) not in node.peers:
                node.ports.setdefault(port, NodePort(route.quote, _NO_STATUS))
                node.incidents.setdefault((Trouble.SILENT, port), Incident(route.quote, Trouble.SILENT, port))


def _cable(near: Mention, far: Mention) -> tuple[object, ...]:
    return (near.description, near.lid, near.port, far.description, far.lid, far.port)


def _at_the_end_of(ports: Iterable[int], node: Draft | None) -> Draft | None:
    for port in ports:
        node = node.peers[port][0] if node and port in node.peers else None
    return node


def _unplug(node: Draft, port: int) -> None:
    if peer := node.peers.pop(port, None):
        peer[0].peers.pop(peer[1], None)


def _has_changed(before: PortStatus, after: PortStatus) -> bool:
    pairs = ((before.state, after.state), (before.speed, after.speed), (before.lanes, after.lanes))
    return any(old and new and old != new for old, new in pairs)


def _is_whole(ports: set[int], tool: str) -> bool:
    """ibnetdiscover puts a heading above a switch's cables. The other tools list every port."""
    if tool == "ibnetdiscover":
        return 0 in ports and len(ports) > 1
    return len(ports) >= _FEWEST_PORTS_OF_A_SWITCH and ports.issuperset(range(1, max(ports)))


def _kind_by_itself(node: Draft) -> NodeKind | None:
    if sounds_like_an_adapter(node.description):
        return NodeKind.ADAPTER
    is_switch = len(node.ports) > 1 or max(node.ports, default=0) > _MOST_PORTS_OF_AN_ADAPTER
    return NodeKind.SWITCH if is_switch or "switch" in node.description.lower() or ";" in node.description else None


def _kind_by_its_peers(node: Draft) -> NodeKind:
    """Most cables end at a switch."""
    faces_an_adapter = any(peer.kind is NodeKind.ADAPTER for peer, _ in node.peers.values())
    return NodeKind.SWITCH if faces_an_adapter else NodeKind.ADAPTER
