"""Host names in ClusterShell's folded form, such as node[01-16]."""

import math
import re
from collections.abc import Iterable

from ibdoctor.model.errors import InputError

MOST_NAMES = 1_000_000


def fold(names: Iterable[str]) -> str:
    """Names that came from other hosts are never read as groups or set operations."""
    names = list(dict.fromkeys(names))
    plain = [name for name in names if name.replace("-", "").replace("_", "").replace(".", "").isalnum()]
    if len(plain) < 2:
        return ",".join(names)
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet

    folded = NodeSet.fromlist(plain, resolver=RESOLVER_NOGROUP)
    return ",".join([str(folded), *sorted(set(names) - set(plain))])


def expand(nodeset: str, *, groups: bool = True) -> list[str]:
    """Group sources run commands, so pass `groups=False` for anything but the user's own words."""
    if not nodeset:
        return []
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException
    from ClusterShell.NodeUtils import GroupResolverError, GroupSourceError
    from ClusterShell.RangeSet import RangeSetException

    if _size_bound(nodeset) > MOST_NAMES:
        raise InputError(f"the node set {nodeset!r} is over the limit of {MOST_NAMES:,} names")
    try:
        return list(NodeSet(nodeset, resolver=None if groups else RESOLVER_NOGROUP))
    except (NodeSetException, RangeSetException, GroupResolverError, GroupSourceError) as error:
        raise InputError(f"{nodeset!r} is not a node set: {error}") from error


def _size_bound(nodeset: str) -> int:
    """ClusterShell builds a range in memory before it can say how long the range is."""

    def size(ranges: str) -> int:
        spans = re.findall(r"(\d{1,18})(?:-(\d{1,18}))?", ranges)
        return sum(abs(int(last or first) - int(first)) + 1 for first, last in spans)

    patterns = re.findall(r"(?:[^,\[]|\[[^\]]*\]?)+", nodeset)
    return sum(math.prod(map(size, re.findall(r"\[([^\]]*)", pattern))) for pattern in patterns)
