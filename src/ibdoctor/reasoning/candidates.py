"""The causes that nothing shows, and that are worth a look all the same."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from ibdoctor.model.diagnosis import Confidence, Finding
from ibdoctor.model.entries import Severity
from ibdoctor.model.observations import allows
from ibdoctor.model.subjects import Subject
from ibdoctor.reasoning.causes import CauseGraph, Entries
from ibdoctor.reasoning.merging import finding_from

_MOST_OF_A_SYMPTOM = 4


class Candidates:
    """`allowed` has those that a check named for the circumstances. They go before a symptom's usual causes."""

    def __init__(
        self,
        graph: CauseGraph,
        allowed: Sequence[Finding],
        entries: Entries,
        is_excluded: Callable[[str, Subject], bool],
    ) -> None:
        self._graph, self._entries, self._is_excluded = graph, entries, is_excluded
        self._present = {finding.id for finding in graph.findings}
        absent = (each for each in allowed if each.id not in self._present)
        self._allowed = sorted(absent, key=lambda each: -each.instances[0].cost)

    def behind(self, position: int) -> Iterator[Finding]:
        effect = self._graph.findings[position]
        entry = self._entries(effect.id)
        unexplained = self._graph.open_instances(position)
        if effect.severity is Severity.INFO or effect.demoted or not unexplained or self._is_inferred(position):
            return
        favoured = {each.id: each for each in self._allowed if each.id in entry.causes or _share_a_line(each, effect)}
        yield from (replace(each, explains=(effect.id,) * (each.id in entry.causes)) for each in favoured.values())
        room = _MOST_OF_A_SYMPTOM - len(self._graph.causes[position]) - len(favoured) if entry.symptom else 0
        for cause in (each for each in entry.causes if each not in self._present and each not in favoured):
            left = [each for each in unexplained if not self._is_excluded(cause, each.subject)] if room > 0 else []
            if left:
                room -= 1
                known = self._entries(cause)
                raised = [allows(cause, e.subject, f"{known.title}.", *e.evidence[:1], values=e.values) for e in left]
                yield replace(finding_from(cause, known, raised, known.severity), explains=(effect.id,), shared=())

    def first_suspects(self) -> Sequence[Finding]:
        """For a complaint that no cause in evidence accounts for."""
        causes = (each for each in self._graph.findings if not self._entries(each.id).symptom and not each.demoted)
        return () if any(each.is_alarm and not each.past for each in causes) else self._allowed

    def _is_inferred(self, position: int) -> bool:
        """A symptom that was inferred from its cause was never seen, so it calls for no other explanation."""
        symptom = self._graph.findings[position]
        if symptom.confidence is Confidence.PROVEN:
            return False
        causes = (self._graph.findings[cause] for cause in self._graph.causes[position])
        return any(cause.is_alarm and set(symptom.evidence) <= set(cause.evidence) for cause in causes)


def _share_a_line(one: Finding, other: Finding) -> bool:
    return one.instances[0].evidence[:1] == other.instances[0].evidence[:1]
