"""Runs the rounds of one test on one rail, through whatever can make trials."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ibdoctor.model.probes import Channel, Trial
from ibdoctor.probing.blame import Pair
from ibdoctor.probing.judging import Ceilings, Standard
from ibdoctor.probing.rounds import ROUNDS, first_round, later_round
from ibdoctor.probing.waves import waves

Attempt = Callable[[int, Sequence[Sequence[Pair]]], Iterable[Trial]]
"""Given the number of a round and its waves, makes the trials."""


def search(
    nodes: Sequence[str], attempt: Attempt, *, switch_of: Mapping[str, str], ceilings: Ceilings, most: int
) -> list[Trial]:
    trials = list(attempt(1, waves(first_round(nodes, switch_of), most, switch_of)))
    for number in range(2, ROUNDS + 1):
        pairs: dict[Pair, None] = {}
        repeats: set[Pair] = set()
        for channel in Channel:
            ledger = Standard([trial for trial in trials if trial.channel is channel], ceilings).ledger()
            pairs.update(dict.fromkeys(later_round(number, nodes, switch_of, channel, ledger)))
            repeats.update(ledger.bad_paths() if channel.unit else ())
        if not pairs:
            break
        trials += attempt(number, waves(pairs, most, switch_of, repeats))
    return trials
