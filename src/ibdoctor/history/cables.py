"""The cables of a fabric. One that a sweep no longer finds is down, unless its ends have other uses now."""

from collections.abc import Iterable

from ibdoctor.history.rows import Row
from ibdoctor.history.sampling import is_current
from ibdoctor.model.fabric import Link
from ibdoctor.model.history import WatchedLink


class Cables:
    def __init__(self, tails: Iterable[Row]) -> None:
        self._current = {row.link.key: row.link for row in tails if len(row.link.places) == 2 and is_current(row)}
        self._replaced: dict[str, WatchedLink] = {}

    def current(self) -> list[WatchedLink]:
        return list(self._current.values())

    def replaced(self) -> list[WatchedLink]:
        return [link for key, link in self._replaced.items() if key not in self._current]

    def update(self, swept: Iterable[Link]) -> None:
        found = {link.key: link for link in (_watched(each) for each in swept if not each.ends[1].node.is_internal)}
        in_use = {end for link in found.values() for end in ends_of(link)}
        hosts = {place for link in found.values() for place in link.places if place.is_named_host and place.device}
        for key, link in self._current.items():
            if key not in found:
                is_down = in_use.isdisjoint(ends_of(link)) and hosts.isdisjoint(link.places)
                (found if is_down else self._replaced)[key] = link
        self._current = found


def ends_of(link: WatchedLink) -> tuple[tuple[int, int], tuple[int, int]]:
    """Each as a node's GUID and a port number."""
    return (link.guids[0], link.places[0].port), (link.guids[1], link.places[1].port)


def _watched(link: Link) -> WatchedLink:
    """The order of the ends must not depend on which other cables are up."""
    ends = sorted(link.ends, key=lambda end: (not end.node.is_switch, end.node.guid, end.port))
    key = " ".join(f"{end.node.guid:x}/{end.port}" for end in ends)
    return WatchedLink(key, tuple(end.place for end in ends), tuple(end.node.guid for end in ends))
