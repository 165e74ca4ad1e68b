"""What a port's counters say. `judge_counters` serves hosts, switches and the watch alike."""

from collections.abc import Iterator, Sequence

from ibdoctor.checks.check import each_host
from ibdoctor.knowledge.counters import BUSY_WAITS_PER_SECOND, HOUR, LIMITS, WORST_ERROR_RATE, Limits
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.counters import Trend, trend
from ibdoctor.model.documents import Standing
from ibdoctor.model.hardware import CounterSample
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, Stance, hints, shows, suggests
from ibdoctor.model.statements import Complaint
from ibdoctor.model.subjects import Subject

_JUDGED = {*LIMITS, "PortXmitWait"}


def judge_counters(
    subject: Subject, samples: Sequence[CounterSample], *, is_suspect: bool = True
) -> Iterator[Observation]:
    """Growth proves a fault. A total has no time base, so it can at most suggest one, on a suspect port."""
    if not any(sample.counts[name].value for sample in samples for name in _JUDGED & sample.counts.keys()):
        return
    downs = trend(samples, "LinkDownedCounter")
    went_down = bool(downs and downs.growth)
    for name, limits in LIMITS.items():
        counter = trend(samples, name)
        if counter is None or not counter.last.value:
            continue
        if limits.is_exceeded(counter.growth or 0, counter.seconds):
            # A link that drops counts errors and discards as it goes, whatever took it down.
            yield _growing(hints if went_down and name != "LinkDownedCounter" else shows, subject, counter, limits)
        elif counter.last.value > limits.notable_total:
            old = f"{name} stands at {counter.last.value:,}, counted over an unknown time."
            yield (
                _standing(subject, counter, limits)
                if is_suspect
                else shows("link.old-counts", subject, old, counter.last)
            )
    waits = trend(samples, "PortXmitWait")
    if waits and (rate := waits.per_second) and rate >= BUSY_WAITS_PER_SECOND:
        detail = f"PortXmitWait grows by {rate:,.0f} a second: the port has data and no credit to send it."
        yield hints("link.congestion", subject, detail, waits.first, waits.last, cost=rate / BUSY_WAITS_PER_SECOND)


def _growing(stance: Stance, subject: Subject, counter: Trend, limits: Limits) -> Observation:
    span = f"in {counter.seconds:,.0f} s" if counter.seconds and counter.seconds >= 1 else "between two readings"
    detail = f"{counter.name} grew by {counter.growth:,} {span}."
    stance = stance if counter.seconds else min(stance, suggests)
    return stance(limits.finding, subject, detail, counter.first, counter.last, cost=counter.growth or 0)


def _standing(subject: Subject, counter: Trend, limits: Limits) -> Observation:
    total = counter.last.value
    is_large = total > limits.large_total
    # A few quiet seconds on an idle link do not clear a large total.
    if counter.growth is not None and (not is_large or (counter.seconds or 0) >= HOUR):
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
def host_counters(host: Host, cluster: Cluster) -> Iterator[Observation]:
    is_troubled = host.standing is Standing.FAILING or cluster.said(*Complaint) is not None
    for adapter, port in host.infiniband_ports():
        # The counts of a port with no link are left over from its last one.
        if port.samples and (port.has_link or port.state is None):
            # Our own captures are timed and take every port; a person pastes the one that they doubt.
            is_suspect = is_troubled or any(each.time is None and not each.routine for each in port.samples)
            yield from judge_counters(host.subject(adapter, port), port.samples, is_suspect=is_suspect)
        if port.has_link and port.error_rate and port.error_rate.value > WORST_ERROR_RATE:
            detail = (
                f"Its bit error rate after correction is {port.error_rate.value:g}; {WORST_ERROR_RATE:g} is the limit."
            )
            yield shows("link.errors", host.subject(adapter, port), detail, port.error_rate)


CHECKS = (host_counters,)
