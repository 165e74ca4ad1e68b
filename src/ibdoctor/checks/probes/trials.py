"""What the trials say: who is at fault, and what was measured where nothing is."""

from collections.abc import Iterator, Sequence
from statistics import median

from ibdoctor.checks.probes.culprits import culprits
from ibdoctor.checks.probes.paths import bad_paths, undecided
from ibdoctor.checks.probes.series import Series, all_series
from ibdoctor.checks.probes.wording import LAUNCH_BLOCKED, figure
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.nodesets import fold
from ibdoctor.model.observations import Observation, cannot_tell, rules_out, shows
from ibdoctor.model.probes import ProbeTest, RankReport
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.probing.blame import End, Role


def trials(cluster: Cluster) -> Iterator[Observation]:
    every = all_series(cluster)
    yield from culprits(every)
    for series in every:
        yield from bad_paths(series)
        yield from undecided(series)
        if series.channel.unit and series.ledger.good:
            yield from _measurements(series)
    yield from _passes(every)
    yield from _launches_work([series for series in every if series.channel in ProbeTest.LAUNCH.channels])


def transports(cluster: Cluster) -> Iterator[Observation]:
    for host in cluster.hosts:
        if report := host.latest(RankReport):
            detail = (
                f"{report.library or 'MPI'} used the transport '{report.transport}': "
                f"{figure(report.microseconds)} us and {figure(report.gigabits)} Gb/s."
            )
            yield shows("mpi.measured", host.subject(), detail, report.quote)


def _measurements(series: Series) -> Iterator[Observation]:
    name, unit, good = series.channel.value, series.channel.unit, series.ledger.good
    figures = [trial.measured for trial in good if trial.measured is not None]
    spread = f"the median is {figure(median(figures))}, from {figure(min(figures))} to {figure(max(figures))}"
    for node, trial in {trial.sender.node: trial for trial in good}.items():
        detail = f"{figure(trial.measured or 0)} {unit} to {trial.receiver.node}; on this rail {spread}."
        yield shows(f"link.{name}-measured", series.subject(node), detail, trial.quote)
        if not series.standard.can_judge(trial):
            because = "the port's real rate is unknown, and there are too few pairs to compare"
            yield cannot_tell(f"whether the {name} is good", series.subject(node), because)
    if not series.switch_of and len(series.places) > 2:
        yield cannot_tell(
            "the paths between switches", EVERYWHERE, "give probe a saved scan of the fabric, with --scan"
        )


def _passes(every: Sequence[Series]) -> Iterator[Observation]:
    """Tests that measure nothing would otherwise leave no trace of having run."""
    channels: dict[str, dict[str, None]] = {}
    quotes = []
    for series in every:
        passed = [node for node in series.places if all(End(node, role) in series.ledger.cleared for role in Role)]
        if passed and not series.channel.unit:
            channels.setdefault(fold(passed), {})[series.channel.value] = None
            quotes.append(series.ledger.good[0].quote)
    if channels:
        parts = "; ".join(f"{', '.join(names)} on {nodes}" for nodes, names in channels.items())
        yield shows("node.probe-passed", EVERYWHERE, f"Passed in both directions: {parts}.", *quotes)


def _launches_work(launches: Sequence[Series]) -> Iterator[Observation]:
    if launches and not any(series.ledger.bad or series.ledger.untested for series in launches):
        for node in launches[0].places:
            yield rules_out(LAUNCH_BLOCKED, launches[0].subject(node), "ssh and TCP work in both directions")


CHECKS = (trials, transports)
