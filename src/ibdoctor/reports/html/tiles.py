"""The nodes at a glance: a tile for each, with its first finding."""

from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Value
from ibdoctor.reports.equipment import some_names

_FEWEST_NODES = 3
_MOST_TILES = 60


class Tile(Value, frozen=True):
    name: str
    tone: str = ""
    """error, warning, open for what is in doubt or unread, or nothing."""
    note: str = "No finding"
    anchor: str = ""


class Overview(Value, frozen=True):
    tiles: list[Tile]
    left_out: int
    """Nodes with a finding or a gap that have no tile."""
    folded: int
    folded_names: str


def overview(diagnosis: Diagnosis) -> Overview | None:
    """Of many nodes, those with nothing to say are folded."""
    tiles: dict[str, Tile] = {}
    faults = (pair for pair in enumerate(diagnosis.findings, 1) if pair[1].severity is not Severity.INFO)
    for number, finding in sorted(faults, key=lambda pair: not pair[1].is_alarm):
        tone, doubt = (finding.severity.value, "") if finding.is_alarm else ("open", "Possible: ")
        for name in finding.hosts:
            tiles.setdefault(name, Tile(name, tone, doubt + finding.title, f"finding-{number}"))
    for gap in diagnosis.not_checked:
        for name in gap.hosts if gap.requested else ():
            tiles.setdefault(name, Tile(name, "open", f"Not checked: {gap.what}", "coverage"))
    read = [host.name for host in diagnosis.cluster.hosts if host.adapters and " " not in host.name]
    if len(read) < _FEWEST_NODES:
        return None
    plain = [name for name in read if name not in tiles]
    shown = list(tiles.values())[:_MOST_TILES]
    if len(tiles) + len(plain) <= _MOST_TILES:
        shown, plain = [*shown, *map(Tile, plain)], []
    shown.sort(key=lambda tile: (tile.name.rstrip("0123456789"), len(tile.name), tile.name))
    return Overview(shown, max(0, len(tiles) - _MOST_TILES), len(plain), some_names(plain) if plain else "")
