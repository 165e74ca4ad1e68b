"""Ports with no link. An unused port is no fault, so each needs a reason to think that it should be up."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ibdoctor.checks.fabric.links import blanks_of, drops_at, family, numbered
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Quote
from ibdoctor.model.fabric import End, Node, Subnet
from ibdoctor.model.hardware import PhysicalState
from ibdoctor.model.observations import Observation, Stance, hints, shows, suggests
from ibdoctor.model.subjects import Subject

DISABLED = "link.disabled"
_FEW = 3
_SHARE_THAT_MAKES_A_RULE = 0.6
_RARE = 0.1
_UPLINK_COST = 101


def absent_cable(stance: Stance, subject: Subject, ends: Sequence[End], detail: str, *proof: Quote) -> Observation:
    """A cable that should have a link: missing, unless one of its ends has been switched off."""
    cost = _UPLINK_COST if all(place.is_switch for place in subject.places) else 1
    if off := next((end for end in ends if end.status.physical is PhysicalState.DISABLED), None):
        return _disabled(max(stance, suggests), subject, off, f"{detail} {off.place.label} is disabled.", proof, cost)
    values = blanks_of([next((end for end in ends if end.place == subject.places[0]), ends[0])])
    quotes = (end.quote for end in ends)
    return stance("topology.link-missing", subject, detail, *quotes, *proof, values=values, cost=cost)


def _disabled(
    stance: Stance, subject: Subject, end: End, detail: str, proof: Sequence[Quote], cost: int
) -> Observation:
    enable = f"`ibportstate {end.node.lid or '<lid>'} {end.port} enable`"
    fix = f"Find out who disabled it and why, then enable it with {enable}." if end.node.is_switch else ""
    return stance(DISABLED, subject, detail, end.quote, *proof, values=blanks_of([end]), fix=fix, cost=cost)


def idle_ports(cluster: Cluster) -> Iterator[Observation]:
    for subnet in cluster.fabric.subnets:
        idle = [End(node, n) for node in subnet.nodes for n, port in node.ports.items() if port.status.is_down]
        off = [end for end in idle if end.status.physical is PhysicalState.DISABLED]
        holes = set(_holes_among_hosts(subnet)) if subnet.complete else set()
        for end in sorted(holes, key=lambda end: (numbered(end.node.name), end.port)):
            yield _hole(end)
        # Some sites disable every port that is not in use.
        for end in off if len(off) <= _FEW or len(off) <= _RARE * len(idle) else ():
            if end not in holes:
                yield _disabled(hints, Subject((end.place,)), end, "The port is disabled.", (), 0)
        if subnet.swept and not subnet.links and idle:
            detail = "The port that the sweep should start from has no link."
            yield shows("link.down", Subject((idle[0].place,)), detail, idle[0].quote, subnet.quote)


def _hole(end: End) -> Observation:
    subject, detail = Subject((end.place,)), "Other leaves have a host on this port, and here it is"
    if end.status.physical is PhysicalState.DISABLED:
        return _disabled(suggests, subject, end, f"{detail} disabled.", (), 1)
    drops = drops_at(end)
    history = " It has had a link before." if drops else ""
    detail = f"{detail} down: the host is off, or its cable is out.{history}"
    return hints("link.down", subject, detail, end.quote, drops, values=blanks_of([end]), severity=Severity.WARNING)


def _holes_among_hosts(subnet: Subnet) -> Iterator[End]:
    slots: dict[str, dict[Node, set[int]]] = {}
    for link in subnet.links:
        switch, host = link.ends
        if switch.node.tier == 1 and not host.node.tier and not host.node.is_internal:
            slots.setdefault(family(switch.node), {}).setdefault(switch.node, set()).add(switch.port)
    for leaves in slots.values():
        yield from _holes_of(leaves)


def _holes_of(slots: dict[Node, set[int]]) -> Iterator[End]:
    """Only where leaves that are named alike are also filled alike. The last leaf is often not full."""
    users = Counter(port for ports in slots.values() for port in ports)
    usual = {port for port, count in users.items() if count >= _SHARE_THAT_MAKES_A_RULE * (len(slots) - 1)}
    last = max(slots, key=lambda leaf: numbered(leaf.name))
    holes = [
        End(leaf, port)
        for leaf, ports in slots.items()
        for port in usual - ports
        if End(leaf, port).is_idle and (leaf is not last or port < max(ports))
    ]
    is_filled_in_order = usual == set(range(min(usual, default=1), max(usual, default=0) + 1))
    is_alike = users.keys() == usual and is_filled_in_order
    # In a large fabric some hosts are always off. Their ports are worth naming only when they are disabled.
    are_few = len(holes) <= min(_FEW, users.total() / 4)
    for end in holes if are_few or len(holes) <= _RARE * users.total() else ():
        if end.status.physical is PhysicalState.DISABLED:
            if (is_alike or len(slots) > 2) and len(usual - slots[end.node]) <= _FEW:
                yield end
        elif are_few and (drops_at(end) or (is_alike and _stands_out(end, slots, len(holes)))):
            yield end


def _stands_out(hole: End, slots: dict[Node, set[int]], holes: int) -> bool:
    """A leaf that merely has fewer hosts lacks its last ports."""
    is_between_hosts = hole.port < max(slots[hole.node])
    others = [ports for leaf, ports in slots.items() if leaf is not hole.node]
    return is_between_hosts or (holes == 1 and len(others) >= _FEW and all(hole.port in ports for ports in others))


CHECKS = (idle_ports,)
