"""Ports whose partitions differ from their peers', and ports that an IPoIB group would refuse."""

from collections import Counter
from collections.abc import Iterator

from ibdoctor.checks.fabric.links import family, host_ports
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Fact
from ibdoctor.model.fabric import Fabric, Node, Subnet, Trouble
from ibdoctor.model.hardware import PortState
from ibdoctor.model.observations import Observation, hints, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.subnet import DEFAULT_PARTITION, FULL_MEMBER, partition_of

LIMITED = "partition.limited-member"
_SHARE_THAT_MAKES_A_RULE = 0.75
_FEWEST_TO_MAKE_A_RULE = 3

Member = tuple[Node, Fact[tuple[int, ...]]]


def memberships(cluster: Cluster) -> Iterator[Observation]:
    refused = {host.name for host in cluster.hosts if cluster.fabric.subnets and host.events("join-failed")}
    for subnet in cluster.fabric.subnets:
        members = _members(subnet)
        yield from _nobody_to_talk_to(members)
        if len({keys.value for _, keys in members}) > 1:
            families: dict[tuple[str, str], list[Member]] = {}
            for node, keys in members:
                families.setdefault((family(node), node.description.partition(" ")[2]), []).append((node, keys))
            for alike in families.values():
                yield from _left_out(cluster.fabric, alike, alike, refused)
                yield from _limited(cluster.fabric, alike)
                # A host with no IPoIB may never have been given its description.
                if len(alike) < _FEWEST_TO_MAKE_A_RULE and (
                    failing := [each for each in alike if each[0].name in refused]
                ):
                    yield from _left_out(cluster.fabric, failing, members, refused)


def group_limits(cluster: Cluster) -> Iterator[Observation]:
    """The subnet manager refuses a join from a port that cannot carry the group's MTU or rate."""
    for subnet in cluster.fabric.subnets:
        groups = {partition: group.value for partition, group in subnet.groups.items() if group.value}
        for node, keys in _members(subnet) if groups else ():
            end = node.end
            status = end.status
            rate = status.speed.rate(status.lanes) if status.speed else 0
            for partition in groups.keys() & map(partition_of, keys.value):
                limits = (
                    ("ipoib.group-mtu", groups[partition].mtu, status.mtu, "an MTU of {:g}"),
                    ("ipoib.group-rate", groups[partition].rate, rate, "{:g} Gb/s"),
                )
                for finding, needed, offered, unit in limits:
                    if needed and 0 < offered < needed.value:
                        detail = (
                            f"The IPoIB group of partition {partition:#06x} needs {unit.format(needed.value)}, "
                            f"and the link has {unit.format(offered)}."
                        )
                        yield shows(finding, cluster.fabric.subject(end), detail, needed, end.quote)


def refused_by_rate(cluster: Cluster) -> Iterator[Observation]:
    for node in cluster.fabric.nodes():
        for incident in node.incidents:
            if incident.trouble is Trouble.BELOW_GROUP:
                detail = "ibdiagnet finds the port slower than its IPoIB group."
                yield shows("ipoib.group-rate", cluster.fabric.subject(node.end), detail, incident.quote)


def _members(subnet: Subnet) -> list[Member]:
    """A port that is not active has yet to be given its keys."""
    keyed = ((node, node.pkeys) for node in host_ports(subnet) if node.pkeys)
    return [(node, keys) for node, keys in keyed if node.end.status.state is PortState.ACTIVE]


def _is_the_rule(count: int, among: int) -> bool:
    return count >= max(_FEWEST_TO_MAKE_A_RULE, _SHARE_THAT_MAKES_A_RULE * among)


def _left_out(fabric: Fabric, judged: list[Member], alike: list[Member], refused: set[str]) -> Iterator[Observation]:
    held = {node: set(map(partition_of, keys.value)) for node, keys in alike}
    holders = Counter(partition for partitions in held.values() for partition in partitions)
    usual = {partition for partition, count in holders.items() if _is_the_rule(count, len(alike))}
    examples = {partition_of(key): keys for _, keys in alike for key in keys.value}
    for node, keys in judged:
        # A port with a partition of its own may belong to another tenant.
        is_tenant = bool(held[node] - usual - {DEFAULT_PARTITION})
        stance = shows if node.name in refused else hints if is_tenant else suggests
        for partition in sorted(usual - held[node]):
            detail = (
                f"{holders[partition]:,} of {len(alike):,} ports like it are in partition {partition:#06x}. "
                f"This one, with the GUID {node.port_guid:#018x}, is not."
            )
            yield stance(
                "partition.not-member", fabric.subject(node.end), detail, node.quote, keys, examples[partition]
            )


def _limited(fabric: Fabric, alike: list[Member]) -> Iterator[Observation]:
    """Where limited membership is the rule, it is how clients are kept apart."""
    full = Counter(partition_of(key) for _, keys in alike for key in set(keys.value) if key & FULL_MEMBER)
    limited: dict[int, list[Member]] = {}
    for node, keys in alike:
        for key in keys.value:
            if key | FULL_MEMBER not in keys.value:
                limited.setdefault(key, []).append((node, keys))
    for partition, few in limited.items():
        if full[partition] >= max(_FEWEST_TO_MAKE_A_RULE, 2 * len(few)):
            outcome = f"cannot talk to the other {len(few) - 1}" if len(few) > 1 else "can talk only to full members"
            detail = (
                f"It is a limited member of partition {partition:#06x}, unlike {full[partition]:,} like it, "
                f"and {outcome}."
            )
            for node, keys in few:
                yield (suggests if len(few) > 1 else hints)(LIMITED, fabric.subject(node.end), detail, node.quote, keys)


def _nobody_to_talk_to(members: list[Member]) -> Iterator[Observation]:
    hosts = [keys for node, keys in members if node.manager is None]
    if len(hosts) > 1 and all(keys.value == (DEFAULT_PARTITION,) for keys in hosts):
        detail = "Every host is a limited member of the default partition and of no other, so no two can talk."
        yield suggests(LIMITED, EVERYWHERE, detail, *hosts[:2])


CHECKS = (memberships, group_limits, refused_by_rate)
