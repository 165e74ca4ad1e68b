"""Picks the commands that best separate what is still open."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from ibdoctor.knowledge.templates import fill_command
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Confidence, Finding, Step
from ibdoctor.model.documents import Standing
from ibdoctor.model.entries import Severity, Test
from ibdoctor.model.host import Host
from ibdoctor.model.nodesets import fold
from ibdoctor.model.subjects import Place
from ibdoctor.reasoning.causes import Entries
from ibdoctor.reasoning.merging import blanks

_FROM_ANYWHERE = re.compile(r"ibdoctor (?:diff|scan -w|probe)|clush ")
_MOST_STEPS = 3
_NODES_THAT_NAME_A_CULPRIT = 3


def with_steps(findings: Sequence[Finding], cluster: Cluster, entries: Entries) -> list[Finding]:
    hosts = {host.name: host for host in cluster.hosts}
    settled = {symptom for each in findings if each.confidence is Confidence.PROVEN for symptom in each.explains}

    def steps(finding: Finding) -> Iterator[Step]:
        entry, places = entries(finding.id), finding.instances[0].subject.places
        is_decided = finding.id in settled or (finding.confidence is Confidence.PROVEN and not entry.symptom)
        if is_decided or finding.severity is Severity.INFO:
            return
        host = hosts.get(places[0].node)
        for test in entry.tests:
            if not _was_run(test, host.tools if host else cluster.tools):
                template = (all(p.is_switch for p in places) and test.on_a_switch) or test.command
                command = fill_command(template, _values(finding, host, cluster))
                where = next((p.node for p in places if p.is_named_host and not _FROM_ANYWHERE.match(command)), "")
                yield Step(command, where, test.why, finding.id)

    return [replace(finding, steps=tuple(steps(finding))) for finding in findings]


def next_steps(findings: Sequence[Finding]) -> tuple[Step, ...]:
    """A command scores for each open finding that it tests, more for those that rank higher."""
    scores: dict[str, float] = {}
    steps: dict[str, Step] = {}
    for rank, finding in enumerate(findings):
        for order, step in enumerate(finding.steps):
            scores[step.command] = scores.get(step.command, 0) + 0.5 ** (rank + 2 * order)
            steps.setdefault(step.command, step)
    return tuple(steps[command] for command in sorted(scores, key=lambda command: -scores[command])[:_MOST_STEPS])


def beyond_a_snapshot(findings: Sequence[Finding], cluster: Cluster) -> tuple[Step, ...]:
    """Nodes that fail and show no fault call for a test against nodes that work."""
    named = [host for host in cluster.hosts if host.subject().places[0].is_named_host]
    failing = [host.name for host in named if host.standing is Standing.FAILING]
    if not failing or "probe" in cluster.tools or any(each.severity is not Severity.INFO for each in findings):
        return ()
    others = [host.name for host in named if host.standing is not Standing.FAILING]
    nodes = [*failing, *others[: _NODES_THAT_NAME_A_CULPRIT - 1]]
    command = fill_command("ibdoctor probe -w {nodes}", {"nodes": fold(nodes) if len(nodes) > 1 else ""})
    why = "finds faults that only a test shows; on idle nodes, add --tests bandwidth,mpi"
    return (Step(command, "", why, ""),)


def _was_run(test: Test, tools: Sequence[str]) -> bool:
    return bool(test.tool) and any(test.tool in label.split() for label in tools)


def _values(finding: Finding, host: Host | None, cluster: Cluster) -> dict[str, object]:
    first = finding.instances[0]
    own = {name: value for name, value in blanks(first).items() if value}
    others = [each for each in cluster.hosts if each is not host and " " not in each.name]
    working = (each.name for each in others if each.standing is Standing.WORKING)
    peer = str(own.get("peer") or next(working, others[0].name if host and len(others) == 1 else ""))
    nodes = list(dict.fromkeys(filter(None, (*finding.hosts, peer))))
    spare = (each.name for each in others if each.name not in nodes)
    nodes += list(islice(spare, max(0, _NODES_THAT_NAME_A_CULPRIT - len(nodes))))
    known = {"peer": peer, "nodes": fold(nodes) if len(nodes) > 1 else ""}
    return {**known, **_facts_of(host, first.subject.places[0]), **own}


def _facts_of(host: Host | None, place: Place) -> dict[str, object]:
    adapter = host.adapter(place.device) if host else None
    if adapter is None:
        return {}
    lid = next((port.lid.value for port in adapter.ports if port.number == place.port and port.lid), None)
    return {"pci_address": adapter.pci_address, "lid": lid or None}
