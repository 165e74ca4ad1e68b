"""What differs between two nodes, or changed between two scans."""

from collections.abc import Iterator

from ibdoctor.compare.fabric import fabric_changes
from ibdoctor.compare.traits import traits_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.fabric import Fabric
from ibdoctor.model.hardware import DeviceListing, PortState
from ibdoctor.model.host import Host
from ibdoctor.model.peers import Aspect, Change, Trait
from ibdoctor.model.subnet import ManagerState
from ibdoctor.model.system import Packages

ABSENT = "absent"


def between_hosts(first: Host, second: Host) -> Iterator[Change]:
    before, after = ({(each.aspect, each.part): each for each in traits_of(host)} for host in (first, second))
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if old and new and old.value != new.value:
            yield Change(old.label, old.value, new.value)
        elif old and not new and _would_show(second, old):
            yield Change(old.label, old.value, ABSENT)
        elif new and not old and _would_show(first, new):
            yield Change(new.label, ABSENT, new.value)


def between_scans(first: Cluster, second: Cluster) -> Iterator[Change]:
    """One change for all the nodes that share it, then the cables."""
    before, after = ({host.name: host for host in cluster.hosts} for cluster in (first, second))
    hosts: dict[Change, list[str]] = {}
    for name in before | after:
        if name in before and name in after:
            changes = list(between_hosts(before[name], after[name]))
        else:
            changes = [Change("node", "read", "not read") if name in before else Change("node", "not read", "read")]
        for change in changes:
            hosts.setdefault(change, []).append(name)
    yield from (Change(each.what, each.before, each.after, tuple(names)) for each, names in hosts.items())
    was, now = _condition(first.fabric), _condition(second.fabric)
    yield from (Change(what, was[what], now[what]) for what in was if was[what] != now.get(what, was[what]))
    for cable in fabric_changes(first.fabric, second.fabric):
        yield Change(f"{cable.kind.value}: {cable.subject}", cable.before or ABSENT, cable.after or ABSENT)


def _condition(fabric: Fabric) -> dict[str, str]:
    """What can change for the whole fabric at once, as far as the listing shows it."""
    if not fabric.links:
        return {"fabric": "no link"} if any(subnet.swept for subnet in fabric.subnets) else {}
    condition = {"fabric": "linked"}
    if states := [state for link in fabric.links if (state := link.ends[0].status.state)]:
        condition["links that are not active"] = str(sum(state is not PortState.ACTIVE for state in states))
    if all(subnet.swept for subnet in fabric.subnets):
        masters = (node for node in fabric.nodes() if node.manager and node.manager.state is ManagerState.MASTER)
        condition["master subnet manager"] = ", ".join(sorted(node.name for node in masters)) or ABSENT
    return condition


def _would_show(host: Host, trait: Trait) -> bool:
    """What was not asked for, or could not be read, is unknown and not absent."""
    listings = host.all(DeviceListing)
    if trait.aspect is Aspect.ADAPTER:
        return bool(listings or host.adapters) and not any(trait.part in each.names for each in listings)
    if trait.aspect is Aspect.IPOIB:
        return bool(listings or host.interfaces) and host.interface(trait.part) is None
    return trait.aspect is Aspect.SETTING or (trait.aspect is Aspect.PACKAGE and bool(host.all(Packages)))
