"""An episode while it lasts, and what it takes to call it over."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from operator import eq

from ibdoctor.history.quoting import Quoter
from ibdoctor.history.steps import Step
from ibdoctor.knowledge.counters import BUSY_WAITS_PER_SECOND
from ibdoctor.model.counters import ceiling
from ibdoctor.model.history import (
    COUNTERS,
    DISCARDS,
    DOWNED,
    ERRORS,
    WAITS,
    Counts,
    Episode,
    Hindrance,
    LinkReading,
    Presence,
    Trouble,
)

COUNTERS_OF: dict[Trouble, Iterable[int]] = {
    Trouble.ERRORS: ERRORS,
    Trouble.DROPS: (DOWNED,),
    Trouble.CONGESTION: (DISCARDS, WAITS),
}

_CEILINGS = tuple(map(ceiling, COUNTERS))
_LEAST_OCTETS = 1_000_000_000
# Management packets and ARP alone would add up to that in the end.
_CHATTER_PER_SECOND = 10_000
_DAY = 86400
_LASTING_WAIT_SECONDS = 600
_GAPS_OF_SILENCE = 3
_PATIENCE = {Trouble.DROPS: 5, Trouble.HANDOVERS: 5}


def full_counters(reading: LinkReading, counters: Iterable[int]) -> list[str]:
    ends = (end for end, wide in zip(reading.counts, reading.wide, strict=True) if not wide)
    return list(dict.fromkeys(COUNTERS[n] for end in ends for n in counters if end[n] == _CEILINGS[n]))


def is_blind(reading: LinkReading) -> bool:
    """An error counter, or the one for drops, is full or unread."""
    return any(map(_is_blind, (end[:DISCARDS] for end in reading.counts), reading.wide))


@lru_cache(maxsize=64)
def _is_blind(counts: Counts, wide: bool) -> bool:
    return None in counts or (not wide and any(map(eq, counts, _CEILINGS)))


@dataclass(slots=True)
class Probation:
    """Time and traffic that a link has come through with its counters in view."""

    counters: Iterable[int]
    needs_traffic: bool
    seconds: float = 0
    octets: int = 0

    def serve(self, step: Step, latest: LinkReading) -> None:
        """For a steady step only."""
        if self._can_see(latest):
            self.seconds += step.seconds
            self.octets += step.octets if step.octets > _CHATTER_PER_SECOND * step.seconds else 0

    def hindrance(self, latest: LinkReading, seconds_needed: float) -> Hindrance | None:
        if latest.presence is Presence.SEEN and not latest.is_up:
            return Hindrance.DOWN
        if not self._can_see(latest):
            return Hindrance.UNREAD
        if self.seconds < seconds_needed:
            return Hindrance.EARLY
        return Hindrance.IDLE if self.needs_traffic and self.octets < _LEAST_OCTETS else None

    def _can_see(self, latest: LinkReading) -> bool:
        if latest.presence is not Presence.SEEN:
            return False
        # A link's drops and congestion also show without their counters; its errors do not.
        return self.counters is not ERRORS or all(
            map(_errors_show, (end[:DOWNED] for end in latest.counts), latest.wide)
        )


@lru_cache(maxsize=64)
def _errors_show(errors: Counts, wide: bool) -> bool:
    is_read = any(count is not None for count in errors)
    return is_read and (wide or not any(map(eq, errors, _CEILINGS)))


@dataclass(slots=True)
class Spell:
    kind: Trouble
    start: float
    first: Step
    last: Step
    count: int = 0
    growth: list[Counter[str]] = field(default_factory=list)
    rising: tuple[float, float] | None = None
    tolerable: bool = True
    probation: Probation = field(init=False)

    @property
    def seconds(self) -> float:
        return self.last.after.time - self.start

    @property
    def is_burst(self) -> bool:
        """Every large job makes some ports wait, briefly or now and then."""
        waits = max(end[COUNTERS[WAITS]] for end in self.growth)
        is_slight = self.seconds < _LASTING_WAIT_SECONDS or waits < BUSY_WAITS_PER_SECOND * self.seconds
        return self.kind is Trouble.CONGESTION and self.tolerable and is_slight

    def extend(self, step: Step, count: int) -> None:
        counters = COUNTERS_OF.get(self.kind, ())
        self.last, self.count = step, self.count + count
        self.growth = self.growth or [Counter() for _ in step.growth]
        for total, growth in zip(self.growth, step.growth, strict=False):
            total.update({COUNTERS[n]: growth[n] for n in counters if growth[n]})
        self.probation = Probation(counters, needs_traffic=self.kind in (Trouble.ERRORS, Trouble.DROPS))

    def hindrance(self, latest: LinkReading, settle: float) -> Hindrance | None:
        """A fault that strikes once an hour is not over after ten quiet minutes."""
        usual_gap = self.seconds / self.count if self.count > 1 else 0
        needed = max(settle * _PATIENCE.get(self.kind, 1), min(_GAPS_OF_SILENCE * usual_gap, _DAY))
        return self.probation.hindrance(latest, needed)

    def episode(self, quote: Quoter, *, is_over: bool, hindrance: Hindrance | None = None) -> Episode:
        before, after = self.first.before, self.last.after
        shown = [n for n in COUNTERS_OF.get(self.kind, ()) if any(COUNTERS[n] in end for end in self.growth)]
        # A short report has room for only the first line, so that is the one with the fault in it.
        evidence = (quote(after, self.last.rows[1], shown), quote(before, self.first.rows[0], shown))
        return Episode(
            self.kind,
            self.start,
            self.first.after.time,
            after.time,
            self.count,
            before,
            after,
            evidence,
            tuple(map(dict, self.growth)),
            self.rising,
            self.tolerable,
            is_over,
            hindrance,
        )
