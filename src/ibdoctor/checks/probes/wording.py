"""The finding that a bad trial stands for, and the words for it."""

from collections.abc import Sequence
from statistics import median

from ibdoctor.checks.probes.series import Series
from ibdoctor.model.probes import Channel, Trial

LAUNCH_BLOCKED = "mpi.launch-blocked"

_FAILURES = {
    Channel.SSH: (LAUNCH_BLOCKED, "ssh", "fails"),
    Channel.TCP: (LAUNCH_BLOCKED, "A TCP connection", "fails"),
    Channel.IPOIB: ("ipoib.unreachable", "Ping", "fails"),
    Channel.BANDWIDTH: ("link.transfer-failed", "An RDMA write", "fails"),
    Channel.LATENCY: ("link.transfer-failed", "An RDMA send", "fails"),
    Channel.MPI: ("mpi.exchange-failed", "An MPI job", "fails"),
    Channel.TRANSPORT: ("mpi.tcp-fallback", "An MPI job", "does not use InfiniBand"),
}
_POOR = {
    Channel.BANDWIDTH: ("link.low-bandwidth", "Bandwidth", "is low"),
    Channel.LATENCY: ("link.high-latency", "Latency", "is high"),
}
_LARGE_LOST = ("ipoib.mtu-mismatch", "A full-size ping", "fails")


def finding_of(trial: Trial) -> str:
    return _kind(trial)[0]


def sentence(series: Series, trials: Sequence[Trial], between: str) -> str:
    """Such as 'Bandwidth from it to n[02-04] is low: 48.1 Gb/s, where peers get 97 ...'."""
    _, what, verb = _kind(trials[0])
    return f"{what} {between} {verb}: {_particulars(series, trials)}."


def figure(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:,.0f}"


def _kind(trial: Trial) -> tuple[str, str, str]:
    if trial.measured is not None:
        return _POOR[trial.channel]
    if trial.channel is Channel.IPOIB and trial.note.startswith("small packets are answered"):
        return _LARGE_LOST
    return _FAILURES[trial.channel]


def _particulars(series: Series, trials: Sequence[Trial]) -> str:
    first = trials[0]
    if first.measured is None:
        return first.note.rstrip(".") or "no reason was given"
    middle = median(trial.measured for trial in trials if trial.measured is not None)
    typical, ceiling = series.standard.typical(first), series.standard.ceiling(first)
    against = [f"peers get {figure(typical)}"] if typical and abs(typical - middle) > 0.1 * typical else []
    if ceiling and series.channel is Channel.BANDWIDTH:
        against.append(f"the links and PCIe paths allow about {figure(ceiling)}")
    return f"{figure(middle)} {series.channel.unit}" + (f", where {' and '.join(against)}" if against else "")
