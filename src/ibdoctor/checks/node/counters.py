"""What a port's counters say. `judge_counters` serves hosts, switches and the watch alike."""

from collections.abc import Iterator, Sequence

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.counters import Trend, trend
from ibdoctor.model.evidence import Value
from ibdoctor.model.hardware import CounterSample
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, Stance, hints, shows, suggests
from ibdoctor.model.subjects import Subject

_HOUR = 3600
# A tick lasts a few nanoseconds, so this is some tenth of the time spent waiting to send.
_BUSY_WAITS_PER_SECOND = 25_000_000


class _Limits(Value, frozen=True):
    finding: str
    least_growth: int
    """Fewer than this between samples may be chance."""
    per_hour: float
    notable_total: int
    """The threshold that infiniband-diags suggests."""
    large_total: int
    """More than reboots and replugging leave behind."""


_LIMITS = {
    # A bit error rate of 1e-12, which the standard allows, is some 120 symbol errors an hour.
    "SymbolErrorCounter": _Limits("link.errors", 4, 120, 10, 1000),
    "PortRcvErrors": _Limits("link.errors", 4, 10, 10, 500),
    "LinkErrorRecoveryCounter": _Limits("link.errors", 2, 1, 10, 50),
    "LocalLinkIntegrityErrors": _Limits("link.errors", 1, 0, 0, 10),
    "ExcessiveBufferOverrunErrors": _Limits("link.errors", 1, 0, 0, 10),
    "LinkDownedCounter": _Limits("link.flapping", 2, 0.5, 10, 100),
    "PortXmitDiscards": _Limits("link.congestion", 100, 100, 1000, 60_000),
}


def judge_counters(subject: Subject, samples: Sequence[CounterSample]) -> Iterator[Observation]:
    """Growth proves a fault. A total has no time base, so it can at most suggest one."""
    if not samples:
        return
    downs = trend(samples, "LinkDownedCounter")
    went_down = bool(downs and downs.growth)
    for name, limits in _LIMITS.items():
        counter = trend(samples, name)
        if counter is None or not counter.last.value:
            continue
        if _is_growing(counter, limits):
            # A link that drops counts errors and discards as it goes, whatever took it down.
            yield _growing(hints if went_down and name != "LinkDownedCounter" else shows, subject, counter, limits)
        elif counter.last.value > limits.notable_total:
            yield _standing(subject, counter, limits)
    waits = trend(samples, "PortXmitWait")
    if waits and (rate := waits.per_second) and rate >= _BUSY_WAITS_PER_SECOND:
        detail = f"PortXmitWait grows by {rate:,.0f} a second: the port has data and no credit to send it."
        yield hints("link.congestion", subject, detail, waits.first, waits.last, cost=rate / _BUSY_WAITS_PER_SECOND)


def _is_growing(counter: Trend, limits: _Limits) -> bool:
    rate = counter.per_second
    return (counter.growth or 0) >= limits.least_growth and (rate is None or rate * _HOUR > limits.per_hour)


def _growing(stance: Stance, subject: Subject, counter: Trend, limits: _Limits) -> Observation:
    span = f"in {counter.seconds:,.0f} s" if counter.seconds and counter.seconds >= 1 else "between two readings"
    detail = f"{counter.name} grew by {counter.growth:,} {span}."
    stance = stance if counter.seconds else min(stance, suggests)
    return stance(limits.finding, subject, detail, counter.first, counter.last, cost=counter.growth or 0)


def _standing(subject: Subject, counter: Trend, limits: _Limits) -> Observation:
    total = counter.last.value
    is_large = total > limits.large_total
    # A few quiet seconds on an idle link do not clear a large total.
    if counter.growth is not None and (not is_large or (counter.seconds or 0) >= _HOUR):
        detail = f"{counter.name} stands at {total:,} and is not growing at a rate that matters."
        return shows("link.old-counts", subject, detail, counter.last)
    detail = (
        f"{counter.name} has stopped at its maximum of {total:,}; reset it to see whether it still grows."
        if counter.saturated
        else f"{counter.name} stands at {total:,}, counted over an unknown time."
    )
    stance = suggests if is_large and limits.finding != "link.congestion" else hints
    return stance(limits.finding, subject, detail, counter.last, cost=total / limits.large_total)


@each_host
def host_counters(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for adapter, port in host.infiniband_ports():
        # The counts of a port with no link are left over from its last one.
        if port.samples and (port.has_link or port.state is None):
            yield from judge_counters(host.subject(adapter, port), port.samples)


CHECKS = (host_counters,)
