"""Evidence among its neighbouring lines, safe to show."""

from itertools import groupby

from ibdoctor.knowledge.secrets import without_secrets
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Finding
from ibdoctor.model.evidence import Quote, Value
from ibdoctor.reports.wording import printable

_LINES_AROUND = 2
_LONGEST_LINE = 400


class Row(Value, frozen=True):
    line: int
    text: str
    is_proof: bool
    follows_gap: bool


class Passage(Value, frozen=True):
    source: str
    rows: tuple[Row, ...]
    is_of_a_peer: bool
    """From a scanned node that does not have the fault."""


def passages(cluster: Cluster, finding: Finding, *, subjects: int, most_quotes: int) -> list[Passage]:
    """The evidence on the first subjects: a passage for each source, in the order first cited."""
    quotes = [quote for each in finding.instances[:subjects] for quote in each.evidence][:most_quotes]
    peers = {host.name for host in cluster.hosts}.difference(finding.hosts) if finding.hosts else set()
    cited: dict[str, dict[int, Quote]] = {}
    for quote in quotes:
        cited.setdefault(quote.source, {}).setdefault(quote.line, quote)
    return [
        Passage(printable(source), _rows(cluster, proofs), source.rpartition("/")[2] in peers)
        for source, proofs in cited.items()
    ]


def _rows(cluster: Cluster, proofs: dict[int, Quote]) -> tuple[Row, ...]:
    lines = {each.line: each.text for quote in proofs.values() for each in cluster.context(quote, _LINES_AROUND)}
    # A line too long to show whole is shown by the part that was cited.
    lines |= {line: quote.text for line, quote in proofs.items() if len(lines.get(line, "")) > _LONGEST_LINE}
    rows: list[Row] = []
    for _, run in groupby(enumerate(sorted(lines)), key=lambda pair: pair[1] - pair[0]):
        numbers = [line for _, line in run if line in proofs or lines[line].strip()]
        rows += (
            Row(line, verbatim(lines[line]), line in proofs, line == numbers[0] and bool(rows)) for line in numbers
        )
    return tuple(rows)


def verbatim(line: str) -> str:
    """With its spacing, and without its secrets and control characters."""
    text = " ".join(map(printable, without_secrets(line[: 4 * _LONGEST_LINE]).expandtabs(4).split(" "))).rstrip()
    return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "..."
