"""What group lists, key tables and partitions.conf say about one port's join."""

from collections.abc import Iterator

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.documents import Standing
from ibdoctor.model.evidence import Fact, Quote, Value, value_of
from ibdoctor.model.hardware import Port
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, cannot_tell, rules_out, shows, suggests
from ibdoctor.model.subjects import Subject
from ibdoctor.model.subnet import DEFAULT_PARTITION, GroupListing, PartitionFile, PartitionRule, partition_of

NOT_MEMBER = "partition.not-member"
GROUP_MISSING = "ipoib.group-missing"


class Join(Value, frozen=True):
    host: Host
    subject: Subject
    port: Port | None
    guid: int | None
    partition: int
    quote: Quote

    @classmethod
    def on(cls, host: Host, name: str, partition: int, quote: Quote) -> "Join":
        linked = [(adapter, port) for adapter, port in host.infiniband_ports() if port.has_link]
        # Only a port with a link tries to join.
        _, port = host.port_under(name) or (linked[0] if len(linked) == 1 else (None, None))
        interface = host.interface(name)
        guid = value_of(port and port.guid) or value_of(interface and interface.port_guid)
        return cls(host, host.interface_subject(name), port, guid, partition, quote)

    @property
    def keys(self) -> Fact[tuple[int, ...]] | None:
        return self.port.pkeys if self.port else None

    def holds(self, partition: int) -> bool | None:
        return None if self.keys is None else partition in map(partition_of, self.keys.value)


class PartitionEvidence:
    def __init__(self, cluster: Cluster) -> None:
        self._listings = list(cluster.all(GroupListing))
        self._file = next((file for _, file in reversed(list(cluster.all(PartitionFile)))), None)
        self._in_use: dict[int, tuple[str, Fact[object]]] = {}
        for host in cluster.hosts:
            for partition, fact in _partitions_that_work(host):
                self._in_use.setdefault(partition, (host.name, fact))

    def judge(self, join: Join) -> Iterator[Observation]:
        membership = next(self._membership(join), None)
        if membership:
            yield membership
        if membership is None or membership.stance < 0:
            yield from self._existence(join)
        yield from self.judge_capacity(join)

    def judge_capacity(self, join: Join) -> Iterator[Observation]:
        """The subnet manager refuses a port that cannot carry the group's MTU or rate."""
        group = next(filter(None, (listing.broadcast_group(join.partition) for _, listing in self._listings)), None)
        rule = next((rule for rule in self._rules(join.partition) if rule.ipoib), None)
        port = join.port if join.port and join.port.has_link else None
        limits = (
            (
                "ipoib.group-mtu",
                "an MTU of {:g}",
                group and group.mtu,
                rule and Fact(rule.mtu, rule.quote),
                port and port.active_mtu,
            ),
            (
                "ipoib.group-rate",
                "{:g} Gb/s",
                group and group.rate,
                rule and Fact(rule.rate, rule.quote),
                port and port.rate,
            ),
        )
        for finding, unit, listed, configured, offered in limits:
            needed = listed or configured
            if needed and offered and needed.value > offered.value:
                detail = f"The group needs {unit.format(needed.value)}, and the link has {unit.format(offered.value)}."
                yield (shows if listed else suggests)(finding, join.subject, detail, needed, offered)
            elif needed and offered:
                yield rules_out(
                    finding, join.subject, f"the group needs {unit.format(needed.value)}, which the link has"
                )
            elif needed:
                yield cannot_tell(finding, join.subject, "needs ibv_devinfo -v from the failing node")

    def _membership(self, join: Join) -> Iterator[Observation]:
        """In order of strength; the first one counts."""
        wanted, own = f"partition {join.partition:#06x}", join.host.latest(GroupListing)
        if join.holds(join.partition) is False:
            yield shows(NOT_MEMBER, join.subject, f"The port's key table lacks {wanted}.", join.keys, join.quote)
        if own and own.broadcast_group(join.partition):
            yield rules_out(NOT_MEMBER, join.subject, "the subnet manager shows this port the group")
        for host, listing in self._listings if own and own.complete else ():
            if own and (group := listing.broadcast_group(join.partition)):
                detail = (
                    f"{host.name} is shown the group of {wanted} and this port is not, "
                    "which happens only to a port outside it."
                )
                yield shows(NOT_MEMBER, join.subject, detail, group.mgid, own.quote)
        for partition, (peer, fact) in self._in_use.items() if join.partition not in self._in_use else ():
            if peer != join.host.name and not join.holds(partition):
                detail = (
                    f"{peer} runs IPoIB on partition {partition:#06x}. This port is not in it, "
                    f"and asks for {wanted} instead."
                )
                yield (shows if join.keys else suggests)(
                    NOT_MEMBER, join.subject, detail, fact, join.keys, join.quote, values={"peer": peer}
                )
        yield from self._membership_by_file(join)
        if join.holds(join.partition) and (join.partition != DEFAULT_PARTITION or join.partition in self._in_use):
            yield rules_out(NOT_MEMBER, join.subject, f"the port's key table has {wanted}")

    def _membership_by_file(self, join: Join) -> Iterator[Observation]:
        rules = self._rules(join.partition)
        if join.partition == DEFAULT_PARTITION and self._file and not any(rule.ipoib for rule in rules):
            rules = [rule for rule in self._file.rules if rule.ipoib]
        if rules and join.guid and all(rule.everyone is None and rule.members for rule in rules):
            if all(join.guid != guid for rule in rules for guid, _ in rule.members):
                detail = (
                    f"The rule for partition {rules[0].partition:#06x} does not list this port's GUID, "
                    f"{join.guid:#018x}."
                )
                yield suggests(NOT_MEMBER, join.subject, detail, rules[0].quote, join.quote)
        elif any(rule.everyone is not None and rule.partition == join.partition for rule in rules):
            yield rules_out(NOT_MEMBER, join.subject, "partitions.conf makes every port a member")

    def _existence(self, join: Join) -> Iterator[Observation]:
        wanted, rules = f"partition {join.partition:#06x}", self._rules(join.partition)
        # Every port is in the default partition, so any host's list would show its group.
        is_default = join.partition == DEFAULT_PARTITION
        lists = [each for host, each in self._listings if each.complete and (is_default or host is join.host)]
        if join.partition in self._in_use or any(each.broadcast_group(join.partition) for _, each in self._listings):
            yield rules_out(GROUP_MISSING, join.subject, f"the group of {wanted} exists")
        elif lists:
            stance = shows if is_default or join.holds(join.partition) else suggests
            yield stance(
                GROUP_MISSING,
                join.subject,
                f"The subnet manager lists no broadcast group for {wanted}.",
                lists[0].quote,
                join.quote,
            )
        elif rules and not any(rule.ipoib for rule in rules):
            yield suggests(
                GROUP_MISSING, join.subject, f"The rule for {wanted} has no ipoib flag.", rules[0].quote, join.quote
            )
        elif not rules and self._file and self._file.complete:
            yield suggests(
                GROUP_MISSING, join.subject, f"partitions.conf has no rule for {wanted}.", self._file.quote, join.quote
            )

    def _rules(self, partition: int) -> list[PartitionRule]:
        return [rule for rule in self._file.rules if rule.partition == partition] if self._file else []


def _partitions_that_work(host: Host) -> Iterator[tuple[int, Fact[object]]]:
    """The partitions on which this host is seen, or said, to have working IPoIB."""
    up = [each for each in host.interfaces if value_of(each.carrier)]
    for interface in up:
        if interface.pkey:
            yield partition_of(interface.pkey.value), Fact(None, interface.pkey.quote)
    listing = host.latest(GroupListing)
    for _, port in host.infiniband_ports() if not host.events("join-failed") else ():
        if port.pkeys and port.pkeys.value:
            # IPoIB takes the key at index 0.
            first = partition_of(port.pkeys.value[0])
            if (
                up
                or host.standing is Standing.WORKING
                or (listing and listing.broadcast_group(first) and first != DEFAULT_PARTITION)
            ):
                yield first, Fact(None, port.pkeys.quote)
