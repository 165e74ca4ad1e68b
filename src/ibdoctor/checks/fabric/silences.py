"""Nodes that did not answer, and cables that lost packets."""

from collections.abc import Iterable, Iterator

from ibdoctor.checks.fabric.links import blanks_at, cost_at, host_ports
from ibdoctor.checks.fabric.rows import switch_rows
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.fabric import End, Fabric, Incident, Intended, Node, Subnet, Trouble
from ibdoctor.model.hardware import PortState
from ibdoctor.model.observations import Observation, cannot_tell, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE, Subject
from ibdoctor.model.subnet import ManagerState

UNRESPONSIVE = "sm.node-unresponsive"
_SHARE_THAT_POINTS_AT_THE_ASKER = 0.5

Met = tuple[End, Incident]


def silences(cluster: Cluster) -> Iterator[Observation]:
    fabric = cluster.fabric
    for subnet in fabric.subnets:
        met: dict[Trouble, list[Met]] = {trouble: [] for trouble in Trouble}
        for node in subnet.nodes:
            for incident in node.incidents:
                met[incident.trouble].append((End(node, incident.port), incident))
        silent, lossy = met[Trouble.SILENT], met[Trouble.LOSSY]
        yield from _silent_ports(fabric, subnet, silent) if silent else ()
        yield from (_lossy(fabric, end, incident) for end, incident in lossy)
        behind_losses = {far.node for end, _ in lossy if (far := fabric.far_end(end))}
        for end, incident in met[Trouble.STOPPED]:
            if end.node not in behind_losses:
                detail = "It gave its GUID, and then stopped answering."
                yield shows(UNRESPONSIVE, _subject(fabric, end.node), detail, end.node.quote, incident.quote)
        uncounted = [each for each in met[Trouble.UNCOUNTED] if not each[0].node.is_internal]
        yield from _uncounted(fabric, subnet, uncounted, {end for end, _ in (*silent, *lossy)})


def _subject(fabric: Fabric, node: Node) -> Subject:
    return Subject((node.place(),)) if node.is_switch else fabric.subject(node.end)


def _silent_ports(fabric: Fabric, subnet: Subnet, silent: list[Met]) -> Iterator[Observation]:
    stance = shows if subnet.swept else suggests
    meant = {end: far for cable in fabric.intended for near, far in cable.both_ways for end in near.ends}
    quotes = {end: incident.quote for end, incident in silent}
    uplinks = _between_switches(subnet, quotes) if subnet.complete else []
    for lower, upper in _facing_each_other(subnet, uplinks):
        uplinks = [end for end in uplinks if end not in (lower, upper)]
        detail = "Both ports have a link and both switches answer, but no packet gets across between them."
        proof = (lower.quote, quotes.pop(lower), upper.quote, quotes.pop(upper))
        subject, cost = Subject((lower.place, upper.place)), cost_at(fabric, upper)
        yield suggests("link.errors", subject, detail, *proof, values=blanks_at(fabric, lower), cost=cost)
    facing = {end.node for end in uplinks}
    of_one_switch = set(uplinks) if len(facing) > 1 else set()
    for end, quote in quotes.items():
        subject, far, fix = fabric.subject(end), meant.get(end), ""
        detail = "The port has a link, and whatever is behind it does not answer."
        if far and end not in fabric.peers:
            subject, detail = _named(end, far)
        elif end in of_one_switch:
            detail += f" {len(uplinks)} ports of {len(facing)} switches are alike, which points to one hung switch."
            fix = f"Follow the cable from {end.place.label}, and power-cycle the switch at its other end."
        values, cost = blanks_at(fabric, end), cost_at(fabric, end)
        yield stance(UNRESPONSIVE, subject, detail, end.quote, quote, end.node.quote, values=values, fix=fix, cost=cost)


def _between_switches(subnet: Subnet, ends: Iterable[End]) -> list[End]:
    """Of ports whose far end is unknown, those where no leaf has a host."""
    host_slots = {link.ends[0].port for link in subnet.links if not link.joins_switches}
    return [end for end in ends if end.node.tier > 1 or (end.node.tier and end.port not in host_slots)]


def _facing_each_other(subnet: Subnet, silent: list[End]) -> Iterator[tuple[End, End]]:
    """The two ends of a cable that passes nothing. The ports around a hung switch are never one tier apart."""
    if len({end.node.tier for end in silent}) < 2:
        return
    rows = {switch: row for row in switch_rows(subnet) for switch in row.uplinks}
    free = dict.fromkeys(silent)
    for lower in silent:
        usual = rows[lower.node].usual_ports.get(lower.port) if lower.node in rows else None
        above = [end for end in free if end.node.tier == lower.node.tier + 1 and (not usual or end.node is usual[0])]
        if lower in free and len(above) == 1 and (usual or len(silent) == 2):
            del free[lower], free[above[0]]
            yield lower, above[0]


def _named(end: End, far: Intended) -> tuple[Subject, str]:
    if far.is_switch and far.is_absent:
        return Subject((far.whole,)), "The switch's links are up, and it does not answer."
    return Subject((end.place, far.place)), f"The link is up, and {far.place.label} does not answer."


def _lossy(fabric: Fabric, end: End, incident: Incident) -> Observation:
    detail = "The cable loses management packets, where the route to it loses none."
    values, cost = blanks_at(fabric, end), cost_at(fabric, end)
    return suggests("link.errors", fabric.subject(end), detail, incident.quote, end.quote, values=values, cost=cost)


def _uncounted(fabric: Fabric, subnet: Subnet, uncounted: list[Met], faulty: set[End]) -> Iterator[Observation]:
    """Counters are asked for by LID, so a node's silence is its own only where the routes to it are sound."""
    counted = sum(bool(node.readings) for node in subnet.nodes)
    if subnet.swept and not counted:
        is_up = any(each.status.state is PortState.ACTIVE for each in subnet.nodes[0].ports.values())
        because = "no node answered by its LID" if is_up else "the sweeping port is not active"
        yield cannot_tell("link.errors", EVERYWHERE, f"no counters were read: {because}")
        return
    are_routes_sound = bool(uncounted) and _are_routes_sound(fabric, subnet, len(uncounted), faulty)
    for end, incident in uncounted:
        subject, far = _subject(fabric, end.node), fabric.far_end(end.node.end)
        yield cannot_tell("link.errors", subject, "no answer to the queries for counters")
        is_reachable = end.node.is_switch or (far not in faulty and _is_configured(end.node.end, far))
        if are_routes_sound and is_reachable and not _limited_pair(subnet.nodes[0], end.node):
            detail = "It answers discovery, and not the queries for its counters."
            yield suggests(UNRESPONSIVE, subject, detail, end.node.quote, incident.quote, severity=Severity.WARNING)


def _are_routes_sound(fabric: Fabric, subnet: Subnet, uncounted: int, faulty: set[End]) -> bool:
    """When most nodes are silent, the fault is with the routes or the partition of the port that asked."""
    if not subnet.swept:
        return True
    has_master = any(node.manager and node.manager.state is ManagerState.MASTER for node in subnet.nodes)
    are_few = uncounted <= _SHARE_THAT_POINTS_AT_THE_ASKER * len(list(host_ports(subnet)))
    is_asker_faulty = not faulty.isdisjoint((subnet.nodes[0].end, fabric.far_end(subnet.nodes[0].end)))
    return has_master and are_few and not is_asker_faulty and not _between_switches(subnet, faulty)


def _is_configured(*ends: End | None) -> bool:
    return all(end.status.state in (None, PortState.ACTIVE) for end in ends if end)


def _limited_pair(asker: Node, node: Node) -> bool:
    """Two limited members of the default partition cannot hear each other."""
    return all(each.pkeys and 0xFFFF not in each.pkeys.value for each in (asker, node))


CHECKS = (silences,)
