"""A link's running totals in bounded memory, and the trend of its errors."""

import math
from bisect import bisect_left
from operator import attrgetter

from ibdoctor.history.steps import Step
from ibdoctor.knowledge.counters import HOUR
from ibdoctor.model.evidence import Value
from ibdoctor.model.history import WAITS, LinkReading, Point

_MOST_POINTS = 240
_SPANS = (math.inf, 7 * 24 * HOUR, 24 * HOUR, 3 * HOUR)
_LEAST_FACTOR = 3
_LEAST_DEVIATIONS = 4
_TIME = attrgetter("time")


class Rise(Value, frozen=True):
    start: float
    per_hour: tuple[float, float]


class Curve:
    def __init__(self, first: LinkReading) -> None:
        self.points = [Point(first.time, rate=first.rate)]
        self._spacing = 0.0
        self._first_error = math.inf

    def add(self, step: Step, drops: int) -> None:
        last, trusted = self.points[-1], step.is_steady
        point = Point(
            max(step.after.time, last.time),
            last.errors + trusted * step.errors,
            last.drops + drops,
            last.waits + trusted * step.most[WAITS],
            last.octets + (not step.restarted) * step.octets,
            step.after.rate,
        )
        if point.errors and not last.errors:
            self._first_error = last.time
        self._append(point)
        if len(self.points) > _MOST_POINTS:
            crowded, self.points = self.points, []
            self._spacing = 2 * max(self._spacing, (point.time - crowded[0].time) / _MOST_POINTS, 1e-6)
            for each in crowded:
                self._append(each)

    def rise(self) -> Rise | None:
        """Each third of some span has more errors than the one before, and by more than chance allows."""
        now = self.points[-1].time
        for start in sorted({max(now - span, self._first_error) for span in _SPANS}):
            third = (now - start) / 3
            if third <= 0:
                continue
            totals = [self._errors_at(start + n * third) for n in range(4)]
            early, middle, late = (totals[n + 1] - totals[n] for n in range(3))
            is_beyond_chance = late - early >= _LEAST_DEVIATIONS * math.sqrt(early + late)
            if early < middle < late and late >= _LEAST_FACTOR * early and is_beyond_chance:
                return Rise(start, (early * HOUR / third, late * HOUR / third))
        return None

    def _append(self, point: Point) -> None:
        if len(self.points) > 1 and self.points[-1].time - self.points[-2].time < self._spacing:
            self.points.pop()
        self.points.append(point)

    def _errors_at(self, time: float) -> float:
        index = min(max(1, bisect_left(self.points, time, key=_TIME)), len(self.points) - 1)
        left, right = self.points[index - 1], self.points[index]
        share = (time - left.time) / (right.time - left.time) if right.time > left.time else 1
        return left.errors + share * (right.errors - left.errors)
