"""Joins switches and links."""

from collections.abc import Iterable

from ibdoctor.model.evidence import Value
from ibdoctor.model.fabric import Fabric, Link, Switch

FABRIC_RECORDS = (Switch, Link)


def join_fabric(items: Iterable[Value]) -> Fabric:
    switches: dict[int, Switch] = {}
    links: dict[frozenset[object], Link] = {}
    for item in items:
        if isinstance(item, Switch):
            switches.setdefault(item.guid, item)
        elif isinstance(item, Link):
            links.setdefault(frozenset(end.place for end in item.ends), item)
    return Fabric(tuple(switches.values()), tuple(links.values()))
