"""Which nodes cannot take part in a test, and why."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ibdoctor.model.evidence import Gap
from ibdoctor.model.probes import Endpoint, Outcome, ProbeTest, Rail, Survey, Trial
from ibdoctor.probing.blame import End, Role, ends_of, pair_of


def busy_nodes(surveys: Mapping[str, Survey], jobs: Mapping[str, str]) -> dict[str, str]:
    """Slurm may hide other people's jobs, or not be the batch system, so their processes count too."""
    found = {node: f"a process of {survey.other_users[0]}" for node, survey in surveys.items() if survey.other_users}
    found |= {node: job for node, job in jobs.items() if node in surveys}
    return {node: f"it is running {what}; --force tests it regardless" for node, what in found.items()}


def off_the_rails(test: ProbeTest, nodes: Iterable[str], rails: Sequence[Rail]) -> Iterator[tuple[str, str]]:
    """Nodes with nothing to test, and ports or interfaces with nobody to test against."""
    present = {node for rail in rails for node in rail.endpoints}
    lacking = "IPoIB interface that is up and has an IPv4 address" if test is ProbeTest.IPOIB else "active port"
    yield from ((node, f"it has no {lacking}") for node in nodes if node not in present)
    for rail in rails:
        for node, endpoint in rail.endpoints.items() if len(rail.endpoints) == 1 else ():
            yield node, _why_alone(endpoint)


def _why_alone(endpoint: Endpoint) -> str:
    if own := endpoint.ipoib:
        return f"no other node is in the IP subnet of its {own.interface}, {own.address}"
    device = endpoint.place.device
    return f"no other node has a port to face its {device}" if device else "no other node can take part"


def never_tested(trials: Sequence[Trial]) -> Iterator[Gap]:
    """The nodes that were never tried in one of the two directions, with the last reason."""
    tried = {(trial.channel, end) for trial in trials if trial.outcome is not Outcome.UNTESTED for end in _ends(trial)}
    reasons = {(trial.channel, end): trial.note for trial in trials for end in _ends(trial)}
    for (channel, end), reason in reasons.items():
        if (channel, end) not in tried:
            direction = "from" if end.role is Role.SENDER else "to"
            yield Gap(f"{channel.value} {direction} the node", reason, (end.node,), requested=True)


def _ends(trial: Trial) -> tuple[End, End]:
    return ends_of(pair_of(trial))
