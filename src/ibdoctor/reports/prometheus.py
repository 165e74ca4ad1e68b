"""The answer as metrics. Labels hold ids and the names of ports, never a sentence."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from ibdoctor.model.diagnosis import Diagnosis, Verdict
from ibdoctor.model.history import COUNTERS, Coverage, LinkHistory, Presence
from ibdoctor.model.subjects import Subject
from ibdoctor.reports import wording

_PLACE_LABELS = ("node", "device", "port", "interface", "peer")
_FINDING_LABELS = ("id", "severity", "confidence")
_MOST_SUBJECTS_OF_A_FINDING = 1000
_BITS_PER_OCTET = 8

Series = Mapping[tuple[str, ...], float]


def render_prometheus(diagnosis: Diagnosis) -> str:
    metrics = Metrics()
    metrics.show(diagnosis)
    return generate_latest(metrics.registry).decode()


class Metrics(Collector):
    """Those of the latest diagnosis. Another thread may collect them at any time."""

    def __init__(self) -> None:
        self._metrics: Sequence[Metric] = ()
        self.registry = CollectorRegistry()
        self.registry.register(self)

    def show(self, diagnosis: Diagnosis) -> None:
        self._metrics = [*_verdict(diagnosis), *_findings(diagnosis), *_history(diagnosis)]

    def collect(self) -> Iterable[Metric]:
        return self._metrics


def _verdict(diagnosis: Diagnosis) -> Iterator[Metric]:
    is_complete = bool(diagnosis.cluster.tools) and not any(gap.requested for gap in diagnosis.not_checked)
    verdicts: Series = {(each.value,): each is diagnosis.verdict for each in Verdict}
    inventory: Series = {(kind,): count for kind, count in wording.inventory(diagnosis).items()}
    yield _metric("last_run_timestamp_seconds", "When this diagnosis was made.", (), {(): time.time()})
    yield _metric("last_run_success", "Whether all that was asked for could be read and stored.", (), {(): is_complete})
    yield _metric("verdict", "1 for the verdict that holds.", ("verdict",), verdicts)
    yield _metric("not_checked", "Things that could not be checked.", (), {(): len(diagnosis.not_checked)})
    yield _metric("inventory", "What was read.", ("kind",), inventory)


def _findings(diagnosis: Diagnosis) -> Iterator[Metric]:
    """What is over, and causes that nothing but a symptom speaks for, would only make alerts stick."""
    counts: Counter[tuple[str, ...]] = Counter()
    places: dict[tuple[str, ...], float] = {}
    for finding in diagnosis.findings:
        if not finding.past and not finding.candidate:
            labels, subjects = (finding.id, finding.severity.value, finding.confidence.value), finding.subjects
            counts[labels] += len(subjects)
            places |= {(*labels, *_place(each)): 1 for each in subjects[:_MOST_SUBJECTS_OF_A_FINDING]}
    yield _metric("finding_subjects", "How many ports, links or hosts have a finding.", _FINDING_LABELS, counts)
    yield _metric("finding", "1 for each subject of a finding.", (*_FINDING_LABELS, *_PLACE_LABELS), places)


def _history(diagnosis: Diagnosis) -> Iterator[Metric]:
    coverages = [coverage for _, coverage in diagnosis.cluster.all(Coverage)]
    if not coverages:
        return
    latest = max(each.spans[-1].until for each in coverages)
    yield _metric("last_sample_timestamp_seconds", "When the latest sample was taken.", (), {(): latest})
    yield _metric("watched_links", "Links in the history.", (), {(): sum(each.links for each in coverages)})
    histories = (link for _, link in diagnosis.cluster.all(LinkHistory))
    yield from _links({_place(link.subject): link for link in histories if link.latest.presence is Presence.SEEN})


def _links(links: Mapping[tuple[str, ...], LinkHistory]) -> Iterator[Metric]:
    up: Series = {place: link.latest.is_up for place, link in links.items()}
    rates = {place: link.latest.rate * 1e9 / _BITS_PER_OCTET for place, link in links.items()}
    full = {place: len(link.saturated) for place, link in links.items()}
    counts = dict(count for link in links.values() for count in _counts(link))
    yield _metric("link_up", "Whether it has a link.", _PLACE_LABELS, up)
    yield _metric("link_rate_bytes_per_second", "Its signalling rate.", _PLACE_LABELS, rates)
    yield _metric("link_saturated_counters", "Error and drop counters that are full.", _PLACE_LABELS, full)
    yield _metric("port_counts_total", "A port's counters as they stand.", (*_PLACE_LABELS, "name"), counts)


def _counts(link: LinkHistory) -> Iterator[tuple[tuple[str, ...], float]]:
    places = link.subject.places
    for seen_from, counts in zip((places, places[::-1]), link.latest.counts, strict=False):
        place = _place(Subject(seen_from))
        yield from (((*place, name), n) for name, n in zip(COUNTERS, counts, strict=True) if n is not None)


def _place(subject: Subject) -> tuple[str, ...]:
    place, peer = subject.places[0], " ".join(each.label for each in subject.places[1:])
    node = "" if place.is_anywhere else place.node
    return tuple(map(wording.printable, (node, place.device, str(place.port or ""), place.interface, peer)))


def _metric(name: str, meaning: str, labels: Sequence[str], series: Series) -> Metric:
    family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    metric = family(f"ibdoctor_{name}", meaning, labels=labels)
    for values, number in series.items():
        metric.add_metric(values, float(number))
    return metric
