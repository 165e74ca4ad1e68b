"""How nodes that should be alike differ."""

from ibdoctor.compare.groups import peer_groups
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.peers import PeerGroup, Variant
from ibdoctor.reports.equipment import Table, some_names
from ibdoctor.reports.wording import count

_MOST_GROUPS = 20
_MOST_ROWS = 60


def group_tables(cluster: Cluster) -> list[Table]:
    return [_table(group) for group in peer_groups(cluster) if group.spreads][:_MOST_GROUPS]


def _table(group: PeerGroup) -> Table:
    """A row for each value that is not the commonest."""
    odd = [(spread, variant) for spread in group.spreads for variant in spread.variants[1:]]
    rows = tuple(
        (
            some_names(variant.hosts),
            spread.label,
            variant.value,
            _commonest(spread.variants[0], variant),
        )
        for spread, variant in odd[:_MOST_ROWS]
    )
    title = f"Differences among {some_names(group.hosts)}"
    return Table(title, ("Nodes", "Differ in", "They have", "The commonest"), rows, len(odd) - len(rows))


def _commonest(usual: Variant, odd: Variant) -> str:
    others = len(set(usual.hosts).difference(odd.hosts))
    return f"{usual.value} on {count(others, 'node') if others else 'their other adapters'}"
