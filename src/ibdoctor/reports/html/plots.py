"""The history of the affected links, as paths in a box of WIDTH by HEIGHT."""

import time
from collections.abc import Callable, Sequence
from itertools import pairwise

from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.evidence import Value
from ibdoctor.model.history import LinkHistory, Point, clock_time

WIDTH, HEIGHT = 1000, 100
_HOUR = 3600
_MOST_LINKS = 12
_NARROWEST_SPELL = 4

_MEASURES: Sequence[tuple[str, str, Callable[[Point, Point, float], float]]] = (
    ("Errors", "a minute", lambda start, end, seconds: (end.errors - start.errors) * 60 / seconds),
    ("Drops", "a minute", lambda start, end, seconds: (end.drops - start.drops) * 60 / seconds),
    ("Waits", "ticks a second", lambda start, end, seconds: (end.waits - start.waits) / seconds),
    ("Traffic", "Gb/s", lambda start, end, seconds: (end.octets - start.octets) * 8 / 1e9 / seconds),
    ("Link rate", "Gb/s", lambda start, end, seconds: end.rate),
)


class Series(Value, frozen=True):
    name: str
    peak: str
    path: str


class Spell(Value, frozen=True):
    kind: str
    x: float
    width: float
    when: str


class Plot(Value, frozen=True):
    title: str
    start: str
    end: str
    ticks: list[str]
    series: list[Series]
    spells: list[Spell]


def plots(diagnosis: Diagnosis) -> list[Plot]:
    """Links in the order of their findings. With none affected, a few links that were watched."""
    histories = [each for _, each in diagnosis.cluster.all(LinkHistory) if _duration(each) > 0]
    places = (place for each in diagnosis.findings if histories for one in each.subjects for place in one.places)
    ranks = {place: rank for rank, place in enumerate(dict.fromkeys(places))}

    def rank(history: LinkHistory) -> int:
        return min(ranks.get(place, len(ranks)) for place in history.subject.places)

    affected = [each for each in histories if each.episodes or rank(each) < len(ranks)]
    return [_plot(each) for each in sorted(affected or histories, key=rank)[:_MOST_LINKS]]


def _duration(history: LinkHistory) -> float:
    return history.points[-1].time - history.points[0].time if history.points else 0


def _plot(history: LinkHistory) -> Plot:
    first, last = history.points[0].time, history.points[-1].time

    def x(moment: float) -> float:
        return round(WIDTH * min(1, max(0, (moment - first) / (last - first))), 1)

    steps = [(start, end) for start, end in pairwise(history.points) if end.time > start.time]
    series = []
    for name, unit, measure in _MEASURES:
        values = [max(0, measure(start, end, end.time - start.time)) for start, end in steps]
        if peak := max(values):
            edges = (
                f"V{HEIGHT * (1 - value / peak):.1f}H{x(end.time)}"
                for value, (_, end) in zip(values, steps, strict=True)
            )
            shown = f"{peak:,.0f}" if peak >= 100 else f"{peak:.3g}"
            series.append(Series(name, f"{shown} {unit}", f"M0 {HEIGHT}{''.join(edges)}V{HEIGHT}"))
    spells = [
        Spell(
            each.kind.value,
            min(x(each.start), WIDTH - _NARROWEST_SPELL),
            max(_NARROWEST_SPELL, round(x(each.end) - x(each.start), 1)),
            f"{clock_time(each.start)} to {clock_time(each.end)}",
        )
        for each in history.episodes
    ]
    return Plot(history.subject.label, clock_time(first), clock_time(last), _ticks(first, last), series, spells)


def _ticks(first: float, last: float) -> list[str]:
    """At both ends and at each quarter, where the style sheet draws a line."""
    layout = "%H:%M:%S" if last - first < _HOUR else "%H:%M" if last - first < 24 * _HOUR else "%b %d %H:%M"
    return [time.strftime(layout, time.localtime(first + (last - first) * quarter / 4)) for quarter in range(5)]
