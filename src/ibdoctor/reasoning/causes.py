"""Folds symptoms under their causes, and lists the candidates for those that have none."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from ibdoctor.model.diagnosis import Confidence, Finding
from ibdoctor.model.entries import Entry, Severity
from ibdoctor.model.observations import Observation, hints
from ibdoctor.model.subjects import Subject
from ibdoctor.reasoning.merging import finding_from
from ibdoctor.reasoning.places import PlaceIndex

Entries = Callable[[str], Entry]
_MOST_CANDIDATES_OF_A_SYMPTOM = 4


class CauseGraph:
    """Findings are known by their position in the list."""

    def __init__(self, findings: Sequence[Finding], entries: Entries) -> None:
        self.findings, self._entries = findings, entries
        self._places = [PlaceIndex((each.subject, None) for each in finding.instances) for finding in findings]
        everyone = range(len(findings))
        self.causes = [[cause for cause in everyone if self._explains(cause, symptom)] for symptom in everyone]
        self.symptoms = [[symptom for symptom in everyone if cause in self.causes[symptom]] for cause in everyone]

    def story(self, root: int) -> list[int]:
        """A finding and all that follows from it."""
        told = [root]
        for cause in told:
            told += (symptom for symptom in self.symptoms[cause] if symptom not in told)
        return told

    def is_outweighed(self, position: int) -> bool:
        """A mere hint, where each symptom that it could explain has a proven cause."""
        symptoms = self.symptoms[position]
        return (
            self.findings[position].confidence is Confidence.POSSIBLE
            and bool(symptoms)
            and not any(map(self._open_instances, symptoms))
        )

    def candidates(self, position: int, is_excluded: Callable[[str, Subject], bool]) -> Iterator[Finding]:
        symptom, entry = self.findings[position], self._entries(self.findings[position].id)
        if not entry.symptom or symptom.severity is Severity.INFO or symptom.demoted:
            return
        if self._is_inferred_from_a_cause(position):
            return
        unexplained = self._open_instances(position)
        room = _MOST_CANDIDATES_OF_A_SYMPTOM - len(self.causes[position])
        present = {finding.id for finding in self.findings}
        for cause in entry.causes:
            left = [each for each in unexplained if not is_excluded(cause, each.subject)] if room > 0 else []
            if left and cause not in present:
                room -= 1
                yield _candidate(cause, self._entries(cause), symptom, left)

    def _is_inferred_from_a_cause(self, position: int) -> bool:
        """Such a symptom was never seen, so it calls for no other explanation."""
        symptom = self.findings[position]
        if symptom.confidence is Confidence.PROVEN:
            return False
        causes = (self.findings[cause] for cause in self.causes[position])
        return any(cause.is_alarm and set(symptom.evidence) <= set(cause.evidence) for cause in causes)

    def _open_instances(self, position: int) -> list[Observation]:
        settled = [cause for cause in self.causes[position] if self.findings[cause].confidence is Confidence.PROVEN]
        if settled and self._entries(self.findings[position].id).far_causes:
            return []
        instances = self.findings[position].instances
        return [each for each in instances if not any(self._places[cause].touches(each.subject) for cause in settled)]

    def _explains(self, cause_at: int, symptom_at: int) -> bool:
        cause, symptom = self.findings[cause_at], self.findings[symptom_at]
        entry = self._entries(symptom.id)
        if cause.id not in entry.causes or Severity.INFO in (cause.severity, symptom.severity):
            return False
        if cause.demoted and not symptom.demoted:
            return False
        return entry.far_causes or any(self._places[cause_at].touches(each.subject) for each in symptom.instances)


def _candidate(cause: str, entry: Entry, symptom: Finding, instances: Sequence[Observation]) -> Finding:
    raised = [
        hints(cause, each.subject, f"{entry.title}.", *each.evidence[:1], values=each.values) for each in instances
    ]
    return replace(
        finding_from(cause, entry, raised, entry.severity), explains=(symptom.id,), candidate=True, shared=()
    )
