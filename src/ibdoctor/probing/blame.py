"""From pairs that fail to the nodes that are at fault.

A trial needs a good sender, a good receiver and a good path. One that passes clears its two ends in
those roles. An end that never passes, and fails with partners that are cleared, is a culprit.
"""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import NamedTuple

from ibdoctor.model.probes import Trial


class Pair(NamedTuple):
    sender: str
    receiver: str


class Role(Enum):
    SENDER = "sender"
    RECEIVER = "receiver"

    @property
    def other(self) -> "Role":
        return Role.RECEIVER if self is Role.SENDER else Role.SENDER


class End(NamedTuple):
    node: str
    role: Role

    def paired_with(self, partner: str) -> Pair:
        return Pair(self.node, partner) if self.role is Role.SENDER else Pair(partner, self.node)


def pair_of(trial: Trial) -> Pair:
    return Pair(trial.sender.node, trial.receiver.node)


def ends_of(pair: Pair) -> tuple[End, End]:
    return End(pair.sender, Role.SENDER), End(pair.receiver, Role.RECEIVER)


class Ledger:
    """The trials of one channel on one rail."""

    def __init__(self, good: Iterable[Trial], bad: Iterable[Trial], untested: Iterable[Trial] = ()) -> None:
        self.good, self.bad, self.untested = list(good), list(bad), list(untested)
        self._passed = {pair_of(trial) for trial in self.good}
        self.cleared = {end for pair in self._passed for end in ends_of(pair)}
        self.tried = self._passed | {pair_of(trial) for trial in (*self.bad, *self.untested)}
        self.culprits: dict[End, dict[str, Trial]] = {}
        """Each with its failures, by the cleared partner that bears witness."""
        for trial in self.bad:
            sender, receiver = ends_of(pair_of(trial))
            for end, partner in ((sender, receiver), (receiver, sender)):
                if end not in self.cleared and partner in self.cleared:
                    self.culprits.setdefault(end, {})[partner.node] = trial

    def bad_paths(self) -> dict[Pair, list[Trial]]:
        """Pairs that have only failed, though each end works with others."""
        return {pair: trials for pair, trials in self._unexplained().items() if self.cleared.issuperset(ends_of(pair))}

    def undecided(self) -> dict[Pair, list[Trial]]:
        """Pairs that have only failed, where nothing says which end is at fault."""
        return {pair: trials for pair, trials in self._unexplained().items() if self.cleared.isdisjoint(ends_of(pair))}

    def _unexplained(self) -> dict[Pair, list[Trial]]:
        failures: dict[Pair, list[Trial]] = {}
        for trial in self.bad:
            pair = pair_of(trial)
            if pair not in self._passed and self.culprits.keys().isdisjoint(ends_of(pair)):
                failures.setdefault(pair, []).append(trial)
        return failures


def switches_at_fault(paths: Iterable[Pair], switch_of: Mapping[str, str]) -> Iterator[tuple[str, list[Pair]]]:
    """Each switch whose uplinks lie on bad paths to at least two switches that have no other trouble.

    A bad spine troubles every leaf, and then no leaf is named.
    """
    far: dict[str, dict[str, list[Pair]]] = {}
    for pair in paths:
        one, other = switch_of.get(pair.sender), switch_of.get(pair.receiver)
        if one and other and one != other:
            far.setdefault(one, {}).setdefault(other, []).append(pair)
            far.setdefault(other, {}).setdefault(one, []).append(pair)
    for switch, others in far.items():
        if sum(len(far[other]) == 1 for other in others) >= 2:
            yield switch, [pair for pairs in others.values() for pair in pairs]
