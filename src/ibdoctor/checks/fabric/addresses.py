"""Says whose LID or GID a job's log complains about."""

import time
from collections.abc import Iterator
from functools import cached_property
from ipaddress import IPv6Address

from ibdoctor.checks.fabric.links import blanks_at, host_ports
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.events import Event
from ibdoctor.model.fabric import Fabric, Node, Subnet
from ibdoctor.model.observations import Observation, cannot_tell, shows, suggests

Holder = tuple[Subnet, Node]

_HOUR, _DAY = 3600, 86_400


def logged_peers(cluster: Cluster) -> Iterator[Observation]:
    directory = _Directory(cluster.fabric)
    for host, event in cluster.all(Event) if cluster.fabric.links else ():
        finding = event.signature.shows or event.signature.suggests
        address, holders = directory.look_up(event, host.name)
        if finding and len(holders) == 1:
            subnet, node = holders[0]
            end = node.end
            detail = f"{address}, the peer that {host.name} names, is {end.place.label} in {_age(subnet)}."
            stance = shows if event.signature.shows else suggests
            values = {**event.values, **blanks_at(cluster.fabric, end), "peer": node.name}
            yield stance(finding, cluster.fabric.subject(end), detail, event.quote, node.quote, values=values, cost=1)
        elif finding and address:
            because = (
                "is in use on several subnets, and the log does not say which" if holders else "is not in the scan"
            )
            yield cannot_tell(finding, host.event_subject(event), f"{address} {because}")


class _Directory:
    def __init__(self, fabric: Fabric) -> None:
        self._fabric = fabric

    def look_up(self, event: Event, reporter: str) -> tuple[str, list[Holder]]:
        """A GID ends in a GUID, which outlasts any LID. A port that has since gone is found in the scan before."""
        gid, lid = event.values.get("peer_gid", ""), _number(event.values.get("peer_lid", ""))
        if holders := self._holders.get(("guid", _guid_in(gid))):
            return f"GID {gid}", holders[:1]
        if not lid or event.values.get("layer") == "RoCE":
            return "", []
        holders = self._holders.get(("lid", lid), [])
        own = self._holders.get(("host", (reporter, event.values.get("device")))) or self._holders.get(
            ("host", reporter)
        )
        reachable = {subnet for subnet, _ in own or ()}
        return f"LID {lid}", [
            each for each in holders if not reachable or reachable & {each[0], self._later.get(each[0])}
        ]

    @cached_property
    def _later(self) -> dict[Subnet, Subnet]:
        return {subnet.earlier: subnet for subnet in self._fabric.subnets if subnet.earlier}

    @cached_property
    def _holders(self) -> dict[tuple[str, object], list[Holder]]:
        holders: dict[tuple[str, object], list[Holder]] = {}
        for subnet in self._fabric.subnets:
            nodes = [(subnet, node) for node in host_ports(subnet)]
            if earlier := subnet.earlier:
                lids = {node.lid for _, node in nodes}
                nodes += ((earlier, node) for node in host_ports(earlier) if node.lid not in lids)
            for holder in nodes:
                node = holder[1]
                keys = [("guid", node.port_guid or None), ("host", node.name), ("host", (node.name, node.device))]
                for key in (*keys, *(("lid", node.lid + offset) for offset in range(1 << node.lmc))):
                    holders.setdefault(key, []).append(holder)
        return holders


def _number(text: str) -> int:
    try:
        return int(text, 16 if text.lower().startswith("0x") else 10)
    except ValueError:
        return 0


def _guid_in(gid: str) -> int:
    try:
        return int(IPv6Address(gid)) & (1 << 64) - 1
    except ValueError:
        return 0


def _age(subnet: Subnet) -> str:
    if subnet.time is None:
        return "a listing of unknown age; LIDs can change"
    seconds = time.time() - subnet.time
    if seconds < _HOUR:
        return "a scan that is under an hour old"
    age = f"{seconds / _HOUR:.0f} h" if seconds < 2 * _DAY else f"{seconds / _DAY:,.0f} days"
    return f"a scan that is {age} old; LIDs can change"


CHECKS = (logged_peers,)
