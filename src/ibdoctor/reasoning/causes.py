"""Folds symptoms under their causes."""

from collections.abc import Callable, Sequence

from ibdoctor.model.diagnosis import Confidence, Finding
from ibdoctor.model.entries import Entry, Severity
from ibdoctor.model.observations import Observation
from ibdoctor.reasoning.places import PlaceIndex

Entries = Callable[[str], Entry]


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
        """A mere hint, where a proven cause accounts for each symptom that it could explain, or for its lines."""
        hint, symptoms = self.findings[position], self.symptoms[position]
        if hint.confidence is not Confidence.POSSIBLE:
            return False
        if symptoms:
            return not any(map(self.open_instances, symptoms))
        proven = (each for each in self.findings if each.confidence is Confidence.PROVEN and each.is_alarm)
        causes = (each for each in proven if each.id != hint.id and not self._entries(each.id).symptom)
        lines = {(quote.source, quote.line) for quote in hint.evidence}
        return any(lines < {(quote.source, quote.line) for quote in each.evidence} for each in causes)

    def open_instances(self, position: int) -> list[Observation]:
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
