"""The counters at both ends of each cable."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from ibdoctor.checks.fabric.links import blanks_at, cost_at
from ibdoctor.checks.node.counters import judge_counters
from ibdoctor.knowledge.counters import LIMITS, PHYSICAL_ERRORS
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.counters import ceiling, trend
from ibdoctor.model.entries import Severity
from ibdoctor.model.fabric import End, Fabric, Node
from ibdoctor.model.observations import Observation, cannot_tell, hints, shows
from ibdoctor.model.subjects import EVERYWHERE, Subject

_REMOTE = "PortRcvRemotePhysicalErrors"
_WAITS = "PortXmitWait"
_NOTABLE_REMOTE_TOTAL = 100
_NOTABLE_REMOTE_GROWTH = 4


def port_counters(cluster: Cluster) -> Iterator[Observation]:
    fabric = cluster.fabric
    passed_on: list[End] = []
    damaged: set[Node] = set()
    stopped_waits = 0
    for end, counts, is_wide in _latest_counts(fabric):
        stopped_waits += not is_wide and counts.get(_WAITS) == ceiling(_WAITS)
        if _REMOTE in counts and _has_remote_errors(end):
            passed_on.append(end)
        if not LIMITS.keys().isdisjoint(counts) or (_WAITS in counts and len(end.node.readings) > 1):
            for observation in _judged(fabric, end):
                if observation.id == "link.errors" and not counts.keys().isdisjoint(PHYSICAL_ERRORS):
                    damaged.add(end.node)
                yield observation
    yield from _upstream(fabric, passed_on, damaged)
    if stopped_waits:
        because = f"PortXmitWait has stopped at its maximum on {stopped_waits:,} ports; reset it to measure again"
        yield cannot_tell("link.congestion", EVERYWHERE, because)


def _latest_counts(fabric: Fabric) -> Iterator[tuple[End, Mapping[str, int], bool]]:
    for node in fabric.nodes():
        for reading in node.readings[-1:]:
            for port, counts in reading.counts.items():
                yield End(node, port), counts.value, reading.wide


def _judged(fabric: Fabric, end: End) -> Iterator[Observation]:
    """A port with no link keeps the errors of its last one, and discards what is sent to it. Only its drops count."""
    is_down = end.is_idle
    for each in judge_counters(EVERYWHERE, end.node.samples(end.port)):
        if not is_down or each.id == "link.flapping":
            is_total = each.stance is not shows and each.id != "link.congestion"
            yield replace(
                each,
                subject=fabric.subject(end),
                detail=f"At {end.place.label}, {each.detail}" if end in fabric.peers else each.detail,
                values=blanks_at(fabric, end),
                severity=Severity.WARNING if is_total else each.severity,
                cost=cost_at(fabric, end, each.cost / (1 + each.cost)),
            )


def _has_remote_errors(end: End) -> bool:
    remote = trend(end.node.samples(end.port), _REMOTE)
    if remote is None or remote.growth is None:
        return remote is not None and remote.last.value > _NOTABLE_REMOTE_TOTAL
    return remote.growth >= _NOTABLE_REMOTE_GROWTH


def _upstream(fabric: Fabric, passed_on: list[End], damaged: set[Node]) -> Iterator[Observation]:
    """Such packets arrive already marked bad, so the trail leads back to the first switch that passed them on."""
    explained = damaged | {end.node for end in passed_on}
    for end in passed_on:
        far = fabric.far_end(end)
        quote = end.node.readings[-1].counts[end.port]
        if far is None and not damaged:
            because = f"{end.place.label} receives packets that were damaged upstream; ibqueryerrors -r says from where"
            yield cannot_tell("link.errors", EVERYWHERE, because)
        elif far and far.node not in explained:
            detail = (
                f"It passes packets that are already damaged to {end.place.label}. "
                "The fault is on a link into it, not on the one between the two."
            )
            fix = "Read the counters of the links into this node again with --resample, while traffic flows."
            yield hints("link.errors", Subject((far.node.place(),)), detail, quote, fix=fix, severity=Severity.WARNING)


CHECKS = (port_counters,)
