"""The difference between two readings of one link."""

from enum import IntEnum

from msgspec.structs import replace

from ibdoctor.knowledge.counters import BUSY_WAITS_PER_SECOND
from ibdoctor.model.evidence import Value
from ibdoctor.model.history import DISCARDS, DOWNED, ERRORS, RECEIVED, SENT, WAITS, Counts, LinkReading

_OCTETS_PER_COUNT = 4
# PortXmitWait wraps on some adapters, so its fall says nothing.
_NEVER_FALL = (*ERRORS, DOWNED, DISCARDS, SENT, RECEIVED)


class Motion(IntEnum):
    """What moved, traffic apart. Two steps with the same motion, unless it is CHANGE, say no more than their sum."""

    QUIET = 0
    COUNTING = 1
    WAITING = 2
    COUNTING_AND_WAITING = 3
    CHANGE = 4


def motion(before: LinkReading, after: LinkReading) -> Motion:
    """Runs for every link of a fabric at every sample, so the common case comes first."""
    if _condition(before) != _condition(after):
        return Motion.CHANGE
    counting = waiting = False
    for old, new in zip(before.counts, after.counts, strict=True):
        if old == new:
            continue
        for index, (was, now) in enumerate(zip(old, new, strict=True)):
            if was == now:
                continue
            if was is None or now is None or index == DOWNED or (now < was and index != WAITS):
                return Motion.CHANGE
            if index == WAITS:
                waiting = waiting or now - was >= BUSY_WAITS_PER_SECOND * (after.time - before.time) > 0
            elif index < WAITS:
                counting = True
    return Motion(counting + 2 * waiting) if counting or waiting else Motion.QUIET


def _condition(it: LinkReading) -> tuple[object, ...]:
    return it.presence, it.state, it.physical, it.speed, it.lanes, it.manager, it.boot, it.wide, len(it.counts)


class Step(Value, frozen=True):
    before: LinkReading
    after: LinkReading
    rows: tuple[int, int]
    growth: tuple[tuple[int, ...], ...]
    """For each end and counter. Zero where it is unknown."""
    restarted: bool
    """A reboot, a driver reload or a cleared counter: nothing that was counted can be trusted."""

    @property
    def seconds(self) -> float:
        return max(0, self.after.time - self.before.time)

    @property
    def rebooted(self) -> bool:
        return _rebooted(self.before, self.after)

    @property
    def drops(self) -> int:
        """The counter also knows the drops that fell between the two readings."""
        counted = self.most(DOWNED)
        return max(counted, not self.after.is_up) if self.before.is_up else max(0, counted - 1)

    @property
    def is_steady(self) -> bool:
        """A link counts errors and discards while it trains, whatever took it down."""
        return self.before.is_up and self.after.is_up and not self.restarted and not self.most(DOWNED)

    @property
    def errors(self) -> int:
        return sum(sum(end[:DOWNED]) for end in self.growth)

    @property
    def octets(self) -> int:
        return _OCTETS_PER_COUNT * max((end[SENT] + end[RECEIVED] for end in self.growth), default=0)

    def most(self, counter: int) -> int:
        return max((end[counter] for end in self.growth), default=0)


def step_between(before: LinkReading, after: LinkReading, rows: tuple[int, int]) -> Step:
    ends = list(zip(before.counts, after.counts, strict=False))
    fell = any(_fell(old[index], new[index]) for old, new in ends for index in _NEVER_FALL)
    # A narrow counter and its 64-bit twin are separate registers.
    swapped = before.wide != after.wide and before.is_up and after.is_up
    restarted = fell or swapped or _rebooted(before, after)
    growth = tuple(tuple(map(_growth, old, new)) for old, new in ends)
    return Step(before, after, rows, growth, restarted)


def with_last_known(reading: LinkReading, earlier: LinkReading) -> LinkReading:
    """A counter that fails to read once must not hide what it counts meanwhile, or a reset."""
    if _rebooted(earlier, reading) or not any(None in end for end in reading.counts):
        return reading
    return replace(reading, counts=tuple(map(_filled, reading.counts, earlier.counts)))


def _filled(counts: Counts, earlier: Counts) -> Counts:
    return tuple(old if new is None else new for new, old in zip(counts, earlier, strict=True))


def _rebooted(before: LinkReading, after: LinkReading) -> bool:
    return bool(before.boot and after.boot) and before.boot != after.boot


def _fell(was: int | None, now: int | None) -> bool:
    return was is not None and now is not None and now < was


def _growth(was: int | None, now: int | None) -> int:
    return 0 if was is None or now is None else max(0, now - was)
