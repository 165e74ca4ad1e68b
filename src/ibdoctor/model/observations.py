"""What a check says about one id for one subject."""

from collections.abc import Mapping
from enum import IntEnum

from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Fact, Proof, Quote, Value, unique_lines
from ibdoctor.model.subjects import Subject


class Stance(IntEnum):
    """Call one to make an observation: `shows("link.down", subject, "It has no link.", state)`."""

    CANNOT_TELL = -2
    RULES_OUT = -1
    ALLOWS = 1
    HINTS = 2
    SUGGESTS = 3
    SHOWS = 4

    def __call__(
        self,
        finding: str,
        subject: Subject,
        detail: str,
        *proof: Proof,
        values: Mapping[str, object] | None = None,
        severity: Severity | None = None,
        count: int = 1,
        past: bool = False,
        fix: str = "",
        cost: float = 0,
    ) -> "Observation":
        quotes = (each.quote if isinstance(each, Fact) else each for each in proof if each is not None)
        return Observation(
            finding, self, subject, detail, unique_lines(quotes), values or {}, severity, count, past, fix, cost
        )


class Observation(Value, frozen=True):
    id: str
    stance: Stance
    subject: Subject
    detail: str
    """A sentence with the observed and expected values; for the negative stances, a clause."""
    evidence: tuple[Quote, ...]
    values: Mapping[str, object]
    """Fills the blanks, such as {lid}, in the entry's commands and fix."""
    severity: Severity | None
    """Replaces the entry's severity."""
    count: int
    past: bool
    fix: str
    """Replaces the entry's fix, where the check knows better."""
    cost: float
    """Puts the subjects of one finding in order, dearest first."""


shows = Stance.SHOWS
suggests = Stance.SUGGESTS
hints = Stance.HINTS
allows = Stance.ALLOWS
rules_out = Stance.RULES_OUT
cannot_tell = Stance.CANNOT_TELL
