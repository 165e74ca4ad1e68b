"""Each finding with all that the page shows under it."""

from ibdoctor.knowledge.findings import entry
from ibdoctor.model.diagnosis import Diagnosis, Finding, RuledOut
from ibdoctor.model.evidence import Value
from ibdoctor.model.observations import Observation
from ibdoctor.reports.quoting import Passage, passages

_SUBJECTS = 200
_SUBJECTS_WITH_EVIDENCE = 4
_QUOTES = 16


class Card(Value, frozen=True):
    number: int
    finding: Finding
    instances: tuple[Observation, ...]
    passages: list[Passage]
    ruled_out: list[RuledOut]
    symptoms: list[tuple[int, Finding]]


def cards(diagnosis: Diagnosis) -> list[Card]:
    numbered = list(enumerate(diagnosis.findings, 1))
    return [
        Card(
            number,
            finding,
            finding.instances[:_SUBJECTS],
            passages(diagnosis.cluster, finding, subjects=_SUBJECTS_WITH_EVIDENCE, most_quotes=_QUOTES),
            _ruled_out(diagnosis, finding),
            [(position, each) for position, each in numbered if each.id in finding.explains],
        )
        for number, finding in numbered
    ]


def _ruled_out(diagnosis: Diagnosis, finding: Finding) -> list[RuledOut]:
    """Its own causes, and its rivals as the cause of a symptom."""
    if finding.candidate:
        return []
    related = {
        cause for name in (finding.id, *finding.explains) for cause in entry(name, diagnosis.cluster.site).causes
    }
    return [each for each in diagnosis.ruled_out if each.id in related]
