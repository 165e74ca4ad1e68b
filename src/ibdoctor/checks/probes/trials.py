"""What the trials say: who is at fault, and what was measured where nothing is."""

from collections.abc import Iterator, Sequence
from statistics import median

from ibdoctor.checks.probes.culprits import culprits
from ibdoctor.checks.probes.paths import bad_paths, undecided
from ibdoctor.checks.probes.series import Series, all_series
from ibdoctor.checks.probes.wording import LAUNCH_BLOCKED
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.observations import Observation, cannot_tell, rules_out, shows
from ibdoctor.model.probes import ProbeTest, RankReport
from ibdoctor.model.subjects import EVERYWHERE


def trials(cluster: Cluster) -> Iterator[Observation]:
    every = all_series(cluster)
    yield from culprits(every)
    for series in every:
        yield from bad_paths(series)
        yield from undecided(series)
        if series.channel.unit and series.ledger.good:
            yield from _measurements(series)
    yield from _launches_work([series for series in every if series.channel in ProbeTest.LAUNCH.channels])


def transports(cluster: Cluster) -> Iterator[Observation]:
    for host in cluster.hosts:
        if report := host.latest(RankReport):
            detail = (
                f"{report.library or 'MPI'} used the transport '{report.transport}': "
                f"{report.microseconds:.3g} us and {report.gigabits:.3g} Gb/s."
            )
            yield shows("mpi.measured", host.subject(), detail, report.quote)


def _measurements(series: Series) -> Iterator[Observation]:
    name, unit, good = series.channel.value, series.channel.unit, series.ledger.good
    figures = [trial.measured for trial in good if trial.measured is not None]
    spread = f"the median is {median(figures):.3g}, from {min(figures):.3g} to {max(figures):.3g}"
    for node, trial in {trial.sender.node: trial for trial in good}.items():
        detail = f"{trial.measured:.3g} {unit} to {trial.receiver.node}; on this rail {spread}."
        yield shows(f"link.{name}-measured", series.subject(node), detail, trial.quote)
        if not series.standard.can_judge(trial):
            because = "the port's real rate is unknown, and there are too few pairs to compare"
            yield cannot_tell(f"whether the {name} is good", series.subject(node), because)
    if not series.switch_of and len(series.places) > 2:
        yield cannot_tell(
            "the paths between switches", EVERYWHERE, "give probe a saved scan of the fabric, with --scan"
        )


def _launches_work(launches: Sequence[Series]) -> Iterator[Observation]:
    if launches and not any(series.ledger.bad or series.ledger.untested for series in launches):
        for node in launches[0].places:
            yield rules_out(LAUNCH_BLOCKED, launches[0].subject(node), "ssh and TCP work in both directions")


CHECKS = (trials, transports)
