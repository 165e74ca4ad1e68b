"""Failures that no one node explains: a path, a switch's uplinks, or everything."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ibdoctor.checks.probes.series import Series
from ibdoctor.checks.probes.wording import finding_of, sentence
from ibdoctor.model.nodesets import fold
from ibdoctor.model.observations import Observation, hints, suggests
from ibdoctor.model.probes import Channel, Trial
from ibdoctor.model.subjects import Place, Subject
from ibdoctor.probing.blame import Pair, pair_of, switches_at_fault

_BAD_PATH = "routing.bad-path"
# Among a thousand pairs, some measure low twice by chance.
_POOR_MEASUREMENTS_OF_A_BAD_PATH = 3


def bad_paths(series: Series) -> Iterator[Observation]:
    paths = {
        pair: trials
        for pair, trials in series.ledger.bad_paths().items()
        if len(trials) >= _POOR_MEASUREMENTS_OF_A_BAD_PATH or any(trial.measured is None for trial in trials)
    }
    for switch, pairs in list(switches_at_fault(paths, series.switch_of)):
        if trials := [paths.pop(pair)[-1] for pair in pairs if pair in paths]:
            far = {series.switch_of[node] for pair in pairs for node in pair} - {switch}
            detail = sentence(series, trials, f"on {len(pairs)} paths between it and {len(far)} other switches")
            detail += " The same nodes work with others, so the fault is in an uplink of this switch."
            subject = Subject((Place(switch, is_switch=True),))
            yield suggests(_BAD_PATH, subject, detail, *(trial.quote for trial in trials))
    for pair, trials in paths.items():
        finding = _BAD_PATH if series.channel.unit else finding_of(trials[0])
        observation = _of_pair(finding, series, pair, trials, "Each of the two works with other nodes.")
        one, other = (series.switch_of.get(node) for node in pair)
        if one and other and one != other and series.channel.unit:
            between = Subject(tuple(Place(switch, is_switch=True) for switch in sorted((one, other))))
            observation = replace(observation, subject=between)
        yield observation


def undecided(series: Series) -> Iterator[Observation]:
    if series.ledger.good:
        for pair, trials in series.ledger.undecided().items():
            remark = "It takes a third, good node to say which end."
            if any(pair_of(trial) == pair[::-1] for trial in series.ledger.good):
                remark = f"The other direction works. {remark}"
            yield _of_pair(finding_of(trials[0]), series, pair, trials, remark)
        return
    failures = {place.node: trial for trial in series.ledger.bad for place in (trial.receiver, trial.sender)}
    # Many sites forbid ssh between nodes, and start every job through the batch system.
    is_policy = series.channel is Channel.SSH
    stance = hints if is_policy or len(series.ledger.bad) < 2 else suggests
    between = f"between every pair of {fold(failures)} that was tried"
    for node, trial in sorted(failures.items()):
        detail = sentence(series, [trial], between)
        detail += " That matters only to jobs that are started through ssh." if is_policy else ""
        yield stance(finding_of(trial), series.subject(node), detail, trial.quote)


def _of_pair(finding: str, series: Series, pair: Pair, trials: Sequence[Trial], remark: str) -> Observation:
    detail = f"{sentence(series, trials, f'from {pair.sender} to {pair.receiver}')} {remark}"
    subject = Subject((series.places[pair.sender], series.places[pair.receiver]))
    stance = suggests if len(trials) > 1 else hints
    return stance(finding, subject, detail, *(trial.quote for trial in trials), values={"peer": pair.receiver})
