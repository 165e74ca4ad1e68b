"""Tells counters that grow too fast from the odd error that every link makes."""

from collections import deque
from collections.abc import Iterable

from ibdoctor.history.steps import Step
from ibdoctor.knowledge.counters import HOUR, LIMITS, Limits
from ibdoctor.model.history import COUNTERS

_STEPS_REMEMBERED = 16


class Tolerance:
    """A leaky bucket for each counter, so that the verdict does not depend on the interval between samples."""

    def __init__(self, counters: Iterable[int]) -> None:
        self._limits = [(index, LIMITS[COUNTERS[index]]) for index in counters]
        self._levels: dict[tuple[int, int], float] = {}
        self._run_up: deque[Step] = deque(maxlen=_STEPS_REMEMBERED)

    def excess(self, step: Step) -> list[Step]:
        """Once a bucket overflows, the steps that filled it. Otherwise nothing."""
        grew = overflowed = False
        for end, growth in enumerate(step.growth):
            for index, limits in self._limits:
                if growth[index] or (end, index) in self._levels:
                    level = self._pour((end, index), growth[index], step.seconds, limits)
                    grew = grew or growth[index] > 0
                    overflowed = overflowed or (growth[index] > 0 and level >= _depth(limits))
        if grew:
            self._run_up.append(step)
        steps = list(self._run_up) if overflowed else []
        if overflowed or not self._levels:
            self._run_up.clear()
        return steps

    def _pour(self, bucket: tuple[int, int], growth: int, seconds: float, limits: Limits) -> float:
        level = self._levels.pop(bucket, 0) + growth - limits.per_hour * seconds / HOUR
        if level > 0 and limits.per_hour:
            self._levels[bucket] = min(level, _depth(limits))
        return level


def _depth(limits: Limits) -> int:
    """A watch looks thousands of times a day, so chance needs more room than in one comparison."""
    return 2 * limits.least_growth if limits.per_hour else limits.least_growth
