"""The arithmetic of port counters, which stop at their maximum and can be reset at any time."""

from collections.abc import Sequence
from itertools import pairwise

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import CounterSample

_BITS = {
    "SymbolErrorCounter": 16,
    "LinkErrorRecoveryCounter": 8,
    "LinkDownedCounter": 8,
    "PortRcvErrors": 16,
    "PortRcvRemotePhysicalErrors": 16,
    "PortRcvSwitchRelayErrors": 16,
    "PortXmitDiscards": 16,
    "PortXmitConstraintErrors": 8,
    "PortRcvConstraintErrors": 8,
    "LocalLinkIntegrityErrors": 4,
    "ExcessiveBufferOverrunErrors": 4,
    "VL15Dropped": 16,
    "PortXmitWait": 32,
}


class Trend(Value, frozen=True):
    """One counter over all its samples."""

    name: str
    first: Fact[int]
    last: Fact[int]
    growth: int | None
    """At least this much was counted. None with one sample, or where the counter was full throughout."""
    seconds: float | None
    saturated: bool

    @property
    def per_second(self) -> float | None:
        return self.growth / self.seconds if self.growth is not None and self.seconds else None


def ceiling(name: str) -> int | None:
    """Where the narrow form of a counter stops."""
    return (1 << _BITS[name]) - 1 if name in _BITS else None


def trend(samples: Sequence[CounterSample], name: str) -> Trend | None:
    having = [sample for sample in samples if name in sample.counts]
    if not having:
        return None
    # A narrow counter and its 64-bit twin are separate registers, so only one kind is followed.
    wide = [sample for sample in having if sample.wide]
    having = wide if 2 * len(wide) >= len(having) else [sample for sample in having if not sample.wide]
    timed = sorted((sample for sample in having if sample.time is not None), key=lambda sample: sample.time or 0)
    having = timed if len(timed) > 1 else having
    counts = [sample.counts[name] for sample in having]
    saturated = not having[-1].wide and counts[-1].value == ceiling(name)
    # A fall is a reset, after which the counter started again from zero.
    growth = sum(b.value - a.value if b.value >= a.value else b.value for a, b in pairwise(counts))
    is_known = len(counts) > 1 and (growth > 0 or not saturated)
    seconds = (timed[-1].time or 0) - (timed[0].time or 0) if len(timed) > 1 else None
    return Trend(name, counts[0], counts[-1], growth if is_known else None, seconds, saturated)
