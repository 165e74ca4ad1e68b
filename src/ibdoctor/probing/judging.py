"""Says which measurements are too poor, by the hardware's ceiling and by the peers."""

from collections.abc import Callable, Sequence

from ibdoctor.model.probes import Channel, Outcome, Trial
from ibdoctor.model.subjects import Place
from ibdoctor.probing.blame import Ledger

Ceilings = Callable[[Place], float | None]
"""The most Gb/s that a port can carry, where that is known."""

_SHARE_OF_CEILING = 0.6
_SHARE_OF_PEERS = 0.8
_FEWEST_PEERS = 4
# Each switch on the way adds to the latency, and the first round's pairs are neighbours.
_LATENCY_FACTOR, _LATENCY_ALLOWANCE = 2.0, 1.0
_WORST_LATENCY_OF_HARDWARE = 15.0


class Standard:
    """What the trials of one channel and rail are held to. The first round sets it, so verdicts never shift."""

    def __init__(self, trials: Sequence[Trial], ceilings: Ceilings) -> None:
        self._trials, self._ceilings = trials, ceilings
        alike: dict[float | None, list[float]] = {}
        for trial in trials:
            if trial.round == 1 and trial.measured is not None:
                alike.setdefault(self.ceiling(trial), []).append(trial.measured)
        higher_is_better = bool(trials) and trials[0].channel is Channel.BANDWIDTH
        # The better quartile, since one bad node spoils two of a small cluster's few measurements.
        self._typical = {
            ceiling: sorted(values, reverse=higher_is_better)[len(values) // 4]
            for ceiling, values in alike.items()
            if len(values) >= _FEWEST_PEERS
        }

    def ceiling(self, trial: Trial) -> float | None:
        one, other = self._ceilings(trial.sender), self._ceilings(trial.receiver)
        return min(one, other) if one and other else None

    def typical(self, trial: Trial) -> float | None:
        return self._typical.get(self.ceiling(trial))

    def can_judge(self, trial: Trial) -> bool:
        return trial.measured is None or bool(self.ceiling(trial) or self.typical(trial))

    def is_poor(self, trial: Trial) -> bool:
        if trial.measured is None:
            return False
        ceiling, typical = self.ceiling(trial), self.typical(trial)
        if trial.channel is Channel.BANDWIDTH:
            return trial.measured < max(_SHARE_OF_CEILING * (ceiling or 0), _SHARE_OF_PEERS * (typical or 0))
        if typical is not None and trial.measured > _LATENCY_FACTOR * typical + _LATENCY_ALLOWANCE:
            return True
        return ceiling is not None and trial.measured > _WORST_LATENCY_OF_HARDWARE

    def ledger(self) -> Ledger:
        good: list[Trial] = []
        bad: list[Trial] = []
        untested: list[Trial] = []
        for trial in self._trials:
            if trial.outcome is Outcome.UNTESTED:
                untested.append(trial)
            else:
                (bad if trial.outcome is Outcome.FAILED or self.is_poor(trial) else good).append(trial)
        return Ledger(good, bad, untested)
