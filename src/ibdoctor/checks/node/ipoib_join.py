"""Why IPoIB cannot join its broadcast group."""

import re
from collections.abc import Iterator
from ipaddress import IPv6Address

from ibdoctor.checks.check import each_host
from ibdoctor.checks.logs.timeline import Timeline
from ibdoctor.checks.node.partitions import Join, PartitionEvidence
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import Fact, value_of
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, allows, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subnet import DEFAULT_PARTITION, GroupListing, broadcast_partition, partition_of

JOIN = "ipoib.join-refused"
REFUSALS = ("partition.not-member", "ipoib.group-missing", "ipoib.group-mtu", "ipoib.group-rate")
_REFUSED = "-22"
_UNANSWERED = ("-110", "-11")
_INTERRUPTED = ("-4", "-5", "-102")
"""EINTR, EIO and ENETRESET: the adapter or the driver was being reset."""
_DEFAULT_GROUP_RATE = 10


def failed_joins(cluster: Cluster) -> Iterator[Observation]:
    partitions = PartitionEvidence(cluster)
    for host in cluster.hosts:
        logged = host.events("join-failed")
        for event in logged:
            yield from _logged_failure(host, event, cluster, partitions)
        if not logged:
            yield from _silent_failures(host, partitions)


def _logged_failure(host: Host, event: Event, cluster: Cluster, partitions: PartitionEvidence) -> Iterator[Observation]:
    name, status = event.values.get("interface", ""), event.values["status"]
    subject = host.interface_subject(name)
    partition = _partition_in(event.values["mgid"])
    if partition is None:
        yield shows(
            "ipoib.group-unused", subject, "The group is not the broadcast group.", event.quote, count=event.count
        )
        return
    interface = host.interface(name) or (host.interfaces[0] if not name and len(host.interfaces) == 1 else None)
    carrier = interface and interface.carrier
    ending = Timeline(host).ending(event, JOIN)
    if ending or value_of(carrier):
        detail = "A join failed, and the interface has come up since."
        yield shows(
            JOIN, subject, detail, event.quote, ending.last.quote if ending else carrier, past=True, count=event.count
        )
        return
    if status in _INTERRUPTED:
        yield allows(JOIN, subject, f"A join was cut short on this host (status {status}).", event.quote)
        return
    group = f"the broadcast group of partition {partition:#06x}"
    outcome = {_REFUSED: f"The subnet manager refuses to let it join {group}"}.get(status, f"It cannot join {group}")
    yield shows(JOIN, subject, f"{outcome} (status {status}).", event.quote, carrier, count=event.count)
    join = Join.on(host, name, partition, event.quote)
    if status in _UNANSWERED:
        yield from (rules_out(each, subject, f"status {status} means no answer, not a refusal") for each in REFUSALS)
        if join.port is None or join.port.is_active:
            yield hints(
                "sm.unstable", subject, f"The subnet manager did not answer the join (status {status}).", event.quote
            )
        return
    if status == _REFUSED:
        yield from (
            rules_out(each, subject, "the subnet manager answered the join")
            for each in ("sm.missing", "sm.unstable", "sm.multiple-masters", "ipoib.parent-down")
        )
        yield rules_out("ipoib.mode-mismatch", subject, "a join carries neither the mode nor the interface's MTU")
    decided = list(partitions.judge(join))
    yield from decided
    if not any(each.stance > 0 for each in decided):
        yield from _from_the_description(join, cluster, {each.id for each in decided})


def _silent_failures(host: Host, partitions: PartitionEvidence) -> Iterator[Observation]:
    """The kernel logs a failed join at most 20 times, and an unanswered one never."""
    for interface in host.interfaces:
        if not value_of(interface.enabled) or value_of(interface.carrier) is not False:
            continue
        pkey = value_of(interface.pkey) or DEFAULT_PARTITION
        join = Join.on(host, interface.name, partition_of(pkey), interface.quote)
        parent = host.interface(interface.parent)
        is_active = join.port.is_active if join.port and join.port.state else parent and value_of(parent.carrier)
        if is_active and (parent is None or value_of(parent.enabled) is not False):
            state = (join.port and join.port.state) or (parent and parent.carrier)
            detail = "It has no carrier although its port is active, so it has not joined its broadcast group."
            yield suggests(JOIN, join.subject, detail, interface.carrier, state)
            yield from partitions.judge(join)
    listing = host.latest(GroupListing)
    if listing and not host.interfaces:
        yield from partitions.judge_capacity(Join.on(host, "", DEFAULT_PARTITION, listing.quote))


def _from_the_description(join: Join, cluster: Cluster, settled: set[str]) -> Iterator[Observation]:
    """With no group list or key table, what the author says can still order the candidates."""
    rate = join.port.rate if join.port and join.port.has_link else None
    partitioned = cluster.said(Remark.PARTITIONS)
    alone = cluster.said(Remark.ONE_NODE, Remark.OTHERS_WORK)
    swapped = cluster.said(Remark.SWAPPED)
    stated_rates = [int(each) for each in re.findall(r"(\d{1,3}) ?G", partitioned.value)] if partitioned else []
    if rate and rate.value < max(stated_rates, default=_DEFAULT_GROUP_RATE):
        detail = (
            f"The port runs at {rate.value:g} Gb/s, "
            f"and a group needs {max(stated_rates, default=_DEFAULT_GROUP_RATE)} Gb/s."
        )
        yield suggests("ipoib.group-rate", join.subject, detail, rate, partitioned and partitioned.quote, join.quote)
        return
    if rate and stated_rates:
        yield rules_out("ipoib.group-rate", join.subject, f"the port's {rate.value:g} Gb/s meets every rate named")
    everyone = cluster.said(Remark.ALL_NODES)
    if everyone and not alone and "ipoib.group-missing" not in settled:
        yield hints(
            "ipoib.group-missing",
            join.subject,
            "Every node is refused, which points to the group itself.",
            join.quote,
            everyone.quote,
        )
    elif "partition.not-member" in settled:
        return
    elif partitioned and alone:
        detail = (
            "The fabric has several partitions and only this node is refused, "
            "so its GUID is probably not in the one that the others use."
        )
        detail += " New hardware would not help: a new card has a new GUID." if swapped else ""
        yield (suggests if swapped else hints)(
            "partition.not-member", join.subject, detail, join.quote, partitioned.quote, alone.quote
        )
    elif partitioned or join.partition != DEFAULT_PARTITION:
        detail = f"The fabric is partitioned, and nothing shows that this port is in partition {join.partition:#06x}."
        yield hints("partition.not-member", join.subject, detail, join.quote, partitioned and partitioned.quote)


def _partition_in(mgid: str) -> int | None:
    try:
        return broadcast_partition(int(IPv6Address(mgid)))
    except ValueError:
        return None


@each_host
def below_the_default_rate(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """Such a port is Active and carries no IP, unless someone has lowered the group's rate."""
    complaint = cluster.said(Complaint.UNREACHABLE)
    if complaint is None or host.events("join-failed") or host.latest(GroupListing):
        return
    for adapter, port in host.infiniband_ports():
        derived = port.speed and port.lanes and Fact(port.speed.value.rate(port.lanes.value), port.lanes.quote)
        if port.is_active and (rate := port.rate or derived) and rate.value < _DEFAULT_GROUP_RATE:
            detail = f"The port runs at {rate.value:g} Gb/s, and the broadcast group needs {_DEFAULT_GROUP_RATE}."
            yield suggests("ipoib.group-rate", host.subject(adapter, port), detail, rate, complaint.quote)


CHECKS = (failed_joins, below_the_default_rate)
