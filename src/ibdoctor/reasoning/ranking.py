"""Puts what explains the complaint first."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ibdoctor.knowledge.findings import layer
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Confidence, Finding
from ibdoctor.model.documents import Standing
from ibdoctor.model.entries import Severity
from ibdoctor.model.statements import Complaint
from ibdoctor.model.subjects import Subject
from ibdoctor.reasoning.candidates import Candidates
from ibdoctor.reasoning.causes import CauseGraph, Entries

_SURENESS = list(Confidence)
_MOST_POSSIBLE = 8


def rank(graph: CauseGraph, candidates: Candidates, cluster: Cluster, entries: Entries) -> list[Finding]:
    """Each story in turn: its causes, the symptoms that they explain, then the other candidates."""
    merit = _Merit(graph, cluster, entries)
    best_first = sorted(range(len(graph.findings)), key=merit, reverse=True)
    done = {position for position in best_first if graph.is_outweighed(position)}
    ranked: list[Finding] = []
    guesses: list[Finding] = []

    def tell(position: int) -> None:
        if position in done:
            return
        done.add(position)
        for cause in sorted(graph.causes[position], key=best_first.index):
            tell(cause)
        explains = dict.fromkeys(graph.findings[symptom].id for symptom in graph.story(position)[1:])
        ranked.append(replace(graph.findings[position], explains=tuple(explains)))

    for root in sorted(best_first, key=lambda position: any(cause not in done for cause in graph.causes[position])):
        story = [position for position in graph.story(root) if position not in done] if root not in done else []
        for position in story:
            tell(position)
        for position in story:
            # What might lie behind a mere guess comes after everything else.
            (ranked if graph.findings[position].is_alarm else guesses).extend(candidates.behind(position))
    faults = [each for each in ranked if each.severity is not Severity.INFO]
    notes = [each for each in ranked if each.severity is Severity.INFO]
    return _without_the_long_tail([*_once_each((*faults, *candidates.first_suspects(), *guesses)), *notes])


def _once_each(findings: Iterable[Finding]) -> Iterator[Finding]:
    listed = set()
    for finding in findings:
        if not (finding.candidate and finding.id in listed):
            listed.add(finding.id)
            yield finding


class _Merit:
    def __init__(self, graph: CauseGraph, cluster: Cluster, entries: Entries) -> None:
        self._graph, self._entries = graph, entries
        self._complaints = {said.kind for said in cluster.all_said(*Complaint)}
        self._failing = {host.name for host in cluster.hosts if host.standing is Standing.FAILING}

    def __call__(self, position: int) -> tuple[float, ...]:
        """In order of weight; higher is better."""
        finding = self._graph.findings[position]
        entry = self._entries(finding.id)
        story = [self._graph.findings[each] for each in self._graph.story(position)]
        complaints = {complaint for each in story for complaint in self._entries(each.id).complaints}
        places_among_causes = (
            self._entries(each.id).causes.index(finding.id)
            for each in story
            if finding.id in self._entries(each.id).causes
        )
        return (
            finding.severity is not Severity.INFO,
            not finding.demoted,
            entry.harms_peers or self._may_concern_the_failing(finding),
            not self._complaints.isdisjoint(complaints),
            not finding.past,
            any(each.is_alarm for each in story),
            any(each.severity is Severity.ERROR for each in story),
            finding.is_alarm and _is_an_uplink(finding.instances[0].subject),
            not entry.symptom,
            len(story) > 1,
            _SURENESS.index(finding.confidence),
            min(finding.instances[0].cost, 0),
            entry.weight,
            -min(places_among_causes, default=0),
            finding.instances[0].cost,
            -layer(finding.id),
        )

    def _may_concern_the_failing(self, finding: Finding) -> bool:
        return not self._failing or not finding.hosts or not self._failing.isdisjoint(finding.hosts)


def _without_the_long_tail(ranked: list[Finding]) -> list[Finding]:
    """Past a handful, more guesses help nobody. Those with evidence of their own go last."""
    possible = [
        each for each in ranked if each.confidence is Confidence.POSSIBLE and each.severity is not Severity.INFO
    ]
    kept = list(dict.fromkeys(each.id for each in sorted(possible, key=lambda each: each.candidate)))[:_MOST_POSSIBLE]
    return [each for each in ranked if each.id in kept or each.is_alarm or each.severity is Severity.INFO]


def _is_an_uplink(subject: Subject) -> bool:
    """Many hosts share it."""
    return len(subject.places) > 1 and all(place.is_switch for place in subject.places)
