"""The results of active tests, as a matrix of senders and receivers."""

from statistics import median

from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Quote, Value
from ibdoctor.model.probes import Channel, Outcome, Trial

_MOST_NODES = 24
_MOST_MATRICES = 16
_NOTABLY = 0.1
_TITLES = {Channel.IPOIB: "IPoIB", Channel.BANDWIDTH: "Bandwidth", Channel.LATENCY: "Latency"}


class Cell(Value, frozen=True):
    text: str
    state: str
    """passed, poor, failed or untested."""
    note: str


class Matrix(Value, frozen=True):
    title: str
    unit: str
    typical: str
    nodes: list[str]
    cells: dict[tuple[str, str], Cell]
    left_out: int


def pair_matrices(diagnosis: Diagnosis) -> list[Matrix]:
    tests: dict[tuple[Channel, str], list[Trial]] = {}
    for _, trial in diagnosis.cluster.all(Trial):
        tests.setdefault((trial.channel, trial.rail), []).append(trial)
    faults = (each for each in diagnosis.findings if tests and each.severity is not Severity.INFO)
    cited = {quote for each in faults for quote in each.evidence}
    matrices = [_matrix(trials, cited) for trials in tests.values()]
    return sorted(matrices, key=lambda each: not any(map(_is_bad, each.cells.values())))[:_MOST_MATRICES]


def _matrix(trials: list[Trial], cited: set[Quote]) -> Matrix:
    """A pair's last result counts. Of too many nodes, those in a bad pair are shown first."""
    # Suspects are tested again and again, and would drag the median their way.
    usual = [each for each in trials if each.quote not in cited and each.measured is not None] or trials
    values = [each.measured for each in usual if each.measured is not None]
    typical = median(values) if values else 0
    in_order = sorted(trials, key=lambda each: each.round)
    cells = {(each.sender.node, each.receiver.node): _cell(each, typical, each.quote in cited) for each in in_order}
    nodes = list(dict.fromkeys(node for pair in sorted(cells, key=lambda p: not _is_bad(cells[p])) for node in pair))
    channel, rail = trials[0].channel, trials[0].rail
    return Matrix(
        title=_TITLES.get(channel, channel.name) + (f", rail {rail}" if rail else ""),
        unit=channel.unit,
        typical=_figure(typical) if values else "",
        nodes=sorted(nodes[:_MOST_NODES], key=lambda name: (len(name), name)),
        cells=cells,
        left_out=len(nodes[_MOST_NODES:]),
    )


def _cell(trial: Trial, typical: float, is_cited: bool) -> Cell:
    if trial.measured is None or trial.outcome is not Outcome.PASSED:
        return Cell("", trial.outcome.value, trial.note)
    # The checks decide what is slow. They also cite good results, for comparison.
    excess = trial.measured - typical if trial.channel is Channel.LATENCY else typical - trial.measured
    return Cell(_figure(trial.measured), "poor" if is_cited and excess > _NOTABLY * typical else "passed", trial.note)


def _figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}"


def _is_bad(cell: Cell) -> bool:
    return cell.state in ("poor", "failed")
