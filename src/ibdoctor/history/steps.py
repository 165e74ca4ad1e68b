"""The difference between two readings of one link."""

from enum import IntEnum
from operator import attrgetter, itemgetter

from msgspec.structs import replace

from ibdoctor.knowledge.counters import BUSY_WAITS_PER_SECOND
from ibdoctor.model.evidence import Value
from ibdoctor.model.history import DISCARDS, DOWNED, ERRORS, RECEIVED, SENT, WAITS, Counts, LinkReading

_OCTETS_PER_COUNT = 4
# PortXmitWait wraps on some adapters, so its fall says nothing.
_never_fall = itemgetter(*ERRORS, DOWNED, DISCARDS, SENT, RECEIVED)
_condition = attrgetter("presence", "state", "physical", "speed", "lanes", "manager", "boot", "wide")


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
        first = WAITS if old[:WAITS] == new[:WAITS] else 0
        for index in range(first, len(old)):
            was, now = old[index], new[index]
            if was == now:
                continue
            if was is None or now is None or index == DOWNED or (now < was and index != WAITS):
                return Motion.CHANGE
            if index == WAITS:
                waiting = waiting or now - was >= BUSY_WAITS_PER_SECOND * (after.time - before.time) > 0
            elif index < WAITS:
                counting = True
    return Motion(counting + 2 * waiting) if counting or waiting else Motion.QUIET


class Step(Value, frozen=True):
    before: LinkReading
    after: LinkReading
    rows: tuple[int, int]
    seconds: float
    growth: tuple[tuple[int, ...], ...]
    """For each end and counter. Zero where it is unknown."""
    most: tuple[int, ...]
    """For each counter, its growth at the end where it grew more."""
    errors: int
    restarted: bool
    """A reboot, a driver reload or a cleared counter: nothing that was counted can be trusted."""
    is_steady: bool
    """The link was up throughout. While it trains it counts errors and discards, whatever took it down."""

    @property
    def rebooted(self) -> bool:
        return _rebooted(self.before, self.after)

    @property
    def drops(self) -> int:
        """The counter also knows the drops that fell between the two readings."""
        counted = self.most[DOWNED]
        return max(counted, not self.after.is_up) if self.before.is_up else max(0, counted - 1)

    @property
    def octets(self) -> int:
        near, far = self.growth[0], self.growth[-1]
        return _OCTETS_PER_COUNT * max(near[SENT] + near[RECEIVED], far[SENT] + far[RECEIVED])


def step_between(before: LinkReading, after: LinkReading, rows: tuple[int, int]) -> Step:
    changes = [
        [0 if was is None or now is None else now - was for was, now in zip(old, new, strict=True)]
        for old, new in zip(before.counts, after.counts, strict=True)
    ]
    growth = tuple([tuple([max(0, change) for change in end]) for end in changes])
    most = tuple(map(max, *growth)) if len(growth) > 1 else growth[0]
    stayed_up = before.is_up and after.is_up
    # A narrow counter and its 64-bit twin are separate registers.
    swapped = stayed_up and before.wide != after.wide
    restarted = swapped or _rebooted(before, after) or any(min(_never_fall(end)) < 0 for end in changes)
    errors, is_steady = sum([sum(end[:DOWNED]) for end in growth]), stayed_up and not restarted and not most[DOWNED]
    return Step(before, after, rows, max(0, after.time - before.time), growth, most, errors, restarted, is_steady)


def with_last_known(reading: LinkReading, earlier: LinkReading) -> LinkReading:
    """A counter that fails to read once must not hide what it counts meanwhile, or a reset."""
    if _rebooted(earlier, reading) or not any(None in end for end in reading.counts):
        return reading
    return replace(reading, counts=tuple(map(_filled, reading.counts, earlier.counts)))


def _filled(counts: Counts, earlier: Counts) -> Counts:
    return tuple(old if new is None else new for new, old in zip(counts, earlier, strict=True))


def _rebooted(before: LinkReading, after: LinkReading) -> bool:
    return bool(before.boot and after.boot) and before.boot != after.boot
