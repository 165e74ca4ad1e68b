"""What hosts' own views say about whether they can reach each other."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.ports import HostPort, ports_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Fact
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, suggests
from ibdoctor.model.statements import Complaint
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.subnet import FULL_MEMBER, LaneMap, LaneWeights, PartitionFile

LIMITED = "partition.limited-member"
_NO_TRAFFIC = (Complaint.UNREACHABLE, Complaint.JOB_FAILS, Complaint.HANG)
_MANAGEMENT_LANE = 15


def separate_subnets(cluster: Cluster) -> Iterator[Observation]:
    """One scan may span several fabrics, so this needs word that the hosts should reach each other."""
    complaint = cluster.said(*_NO_TRAFFIC)
    views = [(host, ports) for host in cluster.hosts if complaint and (ports := _managed(host))]
    if not complaint or not views:
        return
    first, theirs = views[0]
    managers = {sm_lid.value for _, sm_lid in theirs}
    for host, ours in views[1:]:
        port, sm_lid = ours[0]
        if managers.isdisjoint(each.value for _, each in ours):
            detail = f"Its subnet manager is LID {sm_lid.value}, and that of {first.name} is LID {theirs[0][1].value}."
            yield suggests("subnet.split", host.subject(), detail, sm_lid, theirs[0][1], complaint.quote)
        elif len(ours) == len(theirs) == 1 and _share_a_lid(port, theirs[0][0]):
            detail = f"It has the same LID as {first.name}, which one subnet manager would not give out twice."
            proof = (port.port.lid, theirs[0][0].port.lid, complaint.quote)
            yield suggests("subnet.split", host.subject(), detail, *proof)
            yield hints("subnet.duplicate-lid", host.subject(), detail, *proof)


def _managed(host: Host) -> list[tuple[HostPort, Fact[int]]]:
    active = (each for each in ports_of(host) if each.port.is_active and not each.port.is_ethernet)
    return [(each, each.port.sm_lid) for each in active if each.port.sm_lid and each.port.sm_lid.value]


def _share_a_lid(one: HostPort, other: HostPort) -> bool:
    """Virtual functions share their physical port's LID."""
    a, b = one.port, other.port
    is_same = a.lid and b.lid and a.guid and b.guid and a.lid.value == b.lid.value and a.guid.value != b.guid.value
    return bool(is_same) and not one.is_virtual and not other.is_virtual


def limited_members(cluster: Cluster) -> Iterator[Observation]:
    """Limited members reach full ones, and never each other. Some sites want just that."""
    limited = [
        (each, keys)
        for host in cluster.hosts
        for each in ports_of(host)
        if (keys := each.port.pkeys) and keys.value and not any(key & FULL_MEMBER for key in keys.value)
    ]
    complaint = cluster.said(*_NO_TRAFFIC)
    is_pair = len({id(each.host) for each, _ in limited}) > 1
    if complaint or is_pair:
        for each, keys in limited:
            detail = "It is a full member of no partition, so it cannot talk to another limited member."
            stance = suggests if is_pair else hints
            yield stance(LIMITED, each.subject, detail, keys, complaint and complaint.quote)
    for _, file in cluster.all(PartitionFile) if complaint else ():
        if not any(rule.everyone or any(full for _, full in rule.members) for rule in file.rules):
            detail = "partitions.conf makes no host a full member of any partition."
            yield suggests(LIMITED, EVERYWHERE, detail, file.quote, complaint and complaint.quote)


@each_host
def starved_service_levels(host: Host, cluster: Cluster) -> Iterator[Observation]:
    weights = {each.lid: each.served for each in host.all(LaneWeights)}
    for table in host.all(LaneMap):
        served, lanes = weights.get(table.lid), table.lanes.value
        starved = [level for level, lane in enumerate(lanes) if served and lane not in served.value]
        dropped = [level for level, lane in enumerate(lanes) if lane == _MANAGEMENT_LANE]
        # Sites park unused levels on purpose; level 0 is what everything uses unless told otherwise.
        if (levels := dropped or starved) and (0 in (*dropped, *starved) or cluster.said(*Complaint)):
            level = 0 if 0 in (*dropped, *starved) else levels[0]
            detail = f"At LID {table.lid}, service level {level} goes to lane {lanes[level]}, which sends no data."
            yield (hints if level else suggests)("sm.qos-mismatch", host.subject(), detail, table.lanes, served)


CHECKS = (separate_subnets, limited_members, starved_service_levels)
