"""The answer."""

from enum import Enum

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Gap, Quote, Value, unique_lines
from ibdoctor.model.observations import Observation
from ibdoctor.model.subjects import Subject


class Confidence(Enum):
    POSSIBLE = "possible"
    LIKELY = "likely"
    PROVEN = "proven"


class Step(Value, frozen=True):
    command: str
    where: str
    why: str
    tests: str
    """The id of the finding that it decides."""


class Finding(Value, frozen=True):
    """One fault, on however many subjects."""

    id: str
    title: str
    severity: Severity
    confidence: Confidence
    summary: str
    meaning: str
    fix: str
    instances: tuple[Observation, ...]
    explains: tuple[str, ...] = ()
    shared: tuple[tuple[str, str], ...] = ()
    """Traits that all of several subjects have."""
    candidate: bool = False
    """Nothing speaks for it but a symptom or complaint that it can cause."""
    demoted: bool = False
    """Working nodes have it too."""
    past: bool = False
    steps: tuple[Step, ...] = ()
    """The commands that would decide it, while it is open."""

    @property
    def subjects(self) -> tuple[Subject, ...]:
        return tuple({each.subject.places: each.subject for each in self.instances}.values())

    @property
    def hosts(self) -> tuple[str, ...]:
        places = (place for each in self.instances for place in each.subject.places)
        return tuple(dict.fromkeys(place.node for place in places if place.is_named_host))

    @property
    def evidence(self) -> tuple[Quote, ...]:
        return unique_lines(quote for each in self.instances for quote in each.evidence)

    @property
    def count(self) -> int:
        return sum(each.count for each in self.instances)

    @property
    def is_alarm(self) -> bool:
        return self.severity is not Severity.INFO and self.confidence is not Confidence.POSSIBLE


class RuledOut(Value, frozen=True):
    id: str
    title: str
    subjects: tuple[Subject, ...]
    because: str


class Ignored(Value, frozen=True):
    id: str
    reason: str
    count: int


class Verdict(Enum):
    HEALTHY = "healthy"
    FAULT = "fault"
    UNDECIDED = "undecided"


class Diagnosis(Value, frozen=True):
    findings: tuple[Finding, ...]
    ruled_out: tuple[RuledOut, ...]
    next: tuple[Step, ...]
    not_checked: tuple[Gap, ...]
    ignored: tuple[Ignored, ...]
    cluster: Cluster

    @property
    def has_evidence(self) -> bool:
        return bool(self.cluster.tools and (self.findings or self.cluster.shows_infiniband))

    @property
    def verdict(self) -> Verdict:
        if any(finding.is_alarm for finding in self.findings):
            return Verdict.FAULT
        open_questions = any(finding.severity is not Severity.INFO for finding in self.findings)
        if open_questions or not self.has_evidence or any(gap.requested for gap in self.not_checked):
            return Verdict.UNDECIDED
        return Verdict.HEALTHY
