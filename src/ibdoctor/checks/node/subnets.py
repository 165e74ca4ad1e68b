"""Whether hosts' own views put them on one subnet, each with its own identity."""

from collections.abc import Iterator

from ibdoctor.checks.node.ports import HostPort, ports_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Fact, Quote
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, allows, hints, suggests
from ibdoctor.model.statements import Complaint
from ibdoctor.model.subjects import Place
from ibdoctor.model.subnet import (
    ManagerState,
    SubnetManager,
)

Managed = list[tuple[HostPort, Fact[int]]]
"""Active ports, each with its subnet manager's LID."""

_NO_TRAFFIC = (Complaint.UNREACHABLE, Complaint.JOB_FAILS, Complaint.HANG)


def no_traffic(cluster: Cluster) -> Quote | None:
    said = cluster.said(*_NO_TRAFFIC)
    return said.quote if said else cluster.first_logged("retry")


def different_masters(cluster: Cluster) -> Iterator[Observation]:
    """Each host is answered by the master of its own subnet."""
    masters = {
        each.guid: (host, each)
        for host, each in cluster.all(SubnetManager)
        if each.state.value is ManagerState.MASTER and not each.listing
    }
    if len(masters) < 2 or not (trouble := no_traffic(cluster) or cluster.doubt):
        return
    (first, theirs), (host, ours), *_ = masters.values()
    if host is not first:
        detail = f"Its master subnet manager is {ours.guid:#018x}, and that of {first.name} is {theirs.guid:#018x}."
        stance = suggests if no_traffic(cluster) else hints
        yield stance("subnet.split", host.subject(), detail, ours.state, theirs.state, trouble)


def twins_by_guid(cluster: Cluster) -> Iterator[Observation]:
    """A card may have been moved, and a host may have two names."""
    owners: dict[int, tuple[Host, Fact[int]]] = {}
    for host in cluster.hosts if cluster.doubt else ():
        for guid in (each.guid for each in host.adapters if each.guid and each.guid.value):
            first, theirs = owners.setdefault(guid.value, (host, guid))
            if first is not host and Place(host.name).is_named_host and Place(first.name).is_named_host:
                detail = f"Its adapter has the same GUID as that of {first.name}."
                yield hints("subnet.duplicate-guid", host.subject(), detail, guid, theirs)


def separate_subnets(cluster: Cluster) -> Iterator[Observation]:
    """One scan may span several fabrics, so this needs word that the hosts should reach each other."""
    complaint = no_traffic(cluster)
    views = [(host, ports) for host in cluster.hosts if complaint and (ports := _managed(host))]
    if not complaint or not views:
        return
    first, theirs = views[0]
    managers = {sm_lid.value for _, sm_lid in theirs}
    for host, ours in views[1:]:
        port, sm_lid = ours[0]
        if managers.isdisjoint(each.value for _, each in ours):
            detail = f"Its subnet manager is LID {sm_lid.value}, and that of {first.name} is LID {theirs[0][1].value}."
            yield suggests("subnet.split", host.subject(), detail, sm_lid, theirs[0][1], complaint)
        elif crossed := _crossed(ours, theirs):
            detail = f"Its {crossed[0]} has another subnet manager than that of {first.name}, as with crossed cables."
            yield hints("subnet.split", host.subject(), detail, *crossed[1:], complaint)
        elif len(ours) == len(theirs) == 1 and _share_a_lid(port, theirs[0][0]):
            detail = f"It has the same LID as {first.name}, which one subnet manager would not give out twice."
            proof = (port.port.lid, theirs[0][0].port.lid, complaint)
            yield suggests("subnet.split", host.subject(), detail, *proof)
            yield hints("subnet.duplicate-lid", host.subject(), detail, *proof)


def rails_apart(cluster: Cluster) -> Iterator[Observation]:
    """Unconnected rails are a sound design, until a job pairs one with another."""
    retry = cluster.first_logged("retry")
    for host in cluster.hosts if retry and cluster.doubt else ():
        if len(managers := {sm_lid.value: sm_lid for _, sm_lid in _managed(host)}) > 1:
            detail = "Its ports have different subnet managers, and a job may connect one rail to another."
            yield allows("subnet.split", host.subject(), detail, retry, *managers.values())


def _managed(host: Host) -> Managed:
    active = (each for each in ports_of(host) if each.port.is_active and not each.port.is_ethernet)
    return [(each, each.port.sm_lid) for each in active if each.port.sm_lid and each.port.sm_lid.value]


def _crossed(ours: Managed, theirs: Managed) -> tuple[str, Fact[int], Fact[int]] | None:
    usual = {(each.adapter.name, each.port.number): sm_lid for each, sm_lid in theirs}
    pairs = ((each.adapter.name, lid, usual.get((each.adapter.name, each.port.number), lid)) for each, lid in ours)
    return next((pair for pair in pairs if pair[0] and pair[1].value != pair[2].value), None)


def _share_a_lid(one: HostPort, other: HostPort) -> bool:
    """Virtual functions share their physical port's LID."""
    a, b = one.port, other.port
    is_same = a.lid and b.lid and a.guid and b.guid and a.lid.value == b.lid.value and a.guid.value != b.guid.value
    return bool(is_same) and not one.is_virtual and not other.is_virtual


CHECKS = (different_masters, twins_by_guid, separate_subnets, rails_apart)
