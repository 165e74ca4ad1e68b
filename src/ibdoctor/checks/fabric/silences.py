"""Nodes that did not answer, and cables that lost packets."""

from collections.abc import Iterator

from ibdoctor.checks.fabric.links import blanks_at, cost_at, host_ports
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.fabric import End, Fabric, Incident, Intended, Node, Subnet, Trouble
from ibdoctor.model.hardware import PortState
from ibdoctor.model.observations import Observation, cannot_tell, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE, Subject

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
        yield from _silent_ports(fabric, subnet, met[Trouble.SILENT]) if met[Trouble.SILENT] else ()
        yield from (_lossy(fabric, end, incident) for end, incident in met[Trouble.LOSSY])
        for end, incident in met[Trouble.STOPPED]:
            detail = "It gave its GUID, and then stopped answering."
            yield shows(UNRESPONSIVE, _subject(fabric, end.node), detail, end.node.quote, incident.quote)
        yield from _uncounted(fabric, subnet, [each for each in met[Trouble.UNCOUNTED] if not each[0].node.is_internal])


def _subject(fabric: Fabric, node: Node) -> Subject:
    return Subject((node.place(),)) if node.is_switch else fabric.subject(node.end)


def _silent_ports(fabric: Fabric, subnet: Subnet, silent: list[Met]) -> Iterator[Observation]:
    stance = shows if subnet.swept else suggests
    meant = {end: far for cable in fabric.intended for near, far in cable.both_ways for end in near.ends}
    host_slots = {link.ends[0].port for link in subnet.links if not link.joins_switches}
    uplinks = [end for end, _ in silent if subnet.complete and (end.node.tier > 1 or end.port not in host_slots)]
    facing = {end.node for end in uplinks}
    of_one_switch = set(uplinks) if len(facing) > 1 else set()
    for end, incident in silent:
        subject, far = fabric.subject(end), meant.get(end)
        detail = "The port has a link, and whatever is behind it does not answer."
        if far and end not in fabric.peers:
            subject, detail = _named(end, far)
        elif end in of_one_switch:
            detail += f" {len(uplinks)} ports of {len(facing)} switches are alike, which points to one hung switch."
        proof = (end.node.quote, end.quote, incident.quote)
        cost = cost_at(fabric, end)
        yield stance(UNRESPONSIVE, subject, detail, *proof, values=blanks_at(fabric, end), cost=cost)


def _named(end: End, far: Intended) -> tuple[Subject, str]:
    if far.is_switch and far.is_absent:
        return Subject((far.whole,)), "The switch's links are up, and it does not answer."
    return Subject((end.place, far.place)), f"The link is up, and {far.place.label} does not answer."


def _lossy(fabric: Fabric, end: End, incident: Incident) -> Observation:
    detail = "The cable loses management packets, where the route to it loses none."
    values, cost = blanks_at(fabric, end), cost_at(fabric, end)
    return suggests("link.errors", fabric.subject(end), detail, incident.quote, end.quote, values=values, cost=cost)


def _uncounted(fabric: Fabric, subnet: Subnet, uncounted: list[Met]) -> Iterator[Observation]:
    """When most nodes are silent, the fault is with the routes or the partition of the port that asked."""
    counted = sum(bool(node.readings) for node in subnet.nodes)
    if subnet.swept and not counted:
        is_up = any(each.status.state is PortState.ACTIVE for each in subnet.nodes[0].ports.values())
        because = "no node answered by its LID" if is_up else "the sweeping port is not active"
        yield cannot_tell("link.errors", EVERYWHERE, f"no counters were read: {because}")
        return
    is_general = subnet.swept and len(uncounted) > _SHARE_THAT_POINTS_AT_THE_ASKER * len(list(host_ports(subnet)))
    for end, incident in uncounted:
        subject = _subject(fabric, end.node)
        yield cannot_tell("link.errors", subject, "no answer to the queries for counters")
        if not is_general and _is_configured(end.node) and not _limited_pair(subnet.nodes[0], end.node):
            detail = "It answers discovery, and not the queries for its counters."
            yield suggests(UNRESPONSIVE, subject, detail, end.node.quote, incident.quote, severity=Severity.WARNING)


def _is_configured(node: Node) -> bool:
    return node.is_switch or node.end.status.state in (None, PortState.ACTIVE)


def _limited_pair(asker: Node, node: Node) -> bool:
    """Two limited members of the default partition cannot hear each other."""
    return all(each.pkeys and 0xFFFF not in each.pkeys.value for each in (asker, node))


CHECKS = (silences,)
