"""How IPoIB is configured. Many sites leave it unconfigured or uneven, so most of this needs a complaint."""

from collections.abc import Iterator
from ipaddress import IPv4Network

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.connected_mode import is_connected
from ibdoctor.checks.node.ports import ports_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Fact, Quote, value_of
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, Stance, allows, hints, shows, suggests
from ibdoctor.model.statements import Complaint
from ibdoctor.model.subnet import Interface


def _trouble(cluster: Cluster, *clear: Complaint) -> tuple[Stance, Quote] | None:
    """The complaints that point straight at a fault suggest it; any other only hints at it."""
    if said := cluster.said(*clear):
        return suggests, said.quote
    doubt = None if cluster.said(Complaint.CRASH, Complaint.NO_DEVICE) else cluster.doubt
    return (hints, doubt) if doubt else None


@each_host
def unconfigured(host: Host, cluster: Cluster) -> Iterator[Observation]:
    trouble = _trouble(cluster, Complaint.UNREACHABLE, Complaint.LINK_DOWN) if host.interfaces else None
    if not trouble or any(value_of(each.addresses) and value_of(each.enabled) is not False for each in host.interfaces):
        return
    ports = ports_of(host)
    dead = {interface.name for each in ports if each.state and not each.port.is_active for interface in each.interfaces}
    if ports and not any(each.port.is_active for each in ports):
        return
    stance, quote = trouble
    # Verbs needs no IPoIB, and many sites leave it so.
    stance = allows if stance is hints else stance
    for each in host.interfaces:
        subject = host.interface_subject(each.name)
        if each.name in dead or (value_of(each.enabled) and value_of(each.carrier) is False):
            continue
        if value_of(each.enabled) is False and not any(value_of(other.enabled) for other in host.interfaces):
            yield stance("ipoib.not-configured", subject, "It has not been brought up.", each.enabled, quote)
        elif value_of(each.addresses) == () and not any(other.parent == each.name for other in host.interfaces):
            yield stance("ipoib.not-configured", subject, "It has no IPv4 address.", each.addresses, quote)


@each_host
def misplaced_addresses(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    addressed = [each for each in host.interfaces if value_of(each.addresses)]
    if not addressed or any(value_of(each.carrier) is not False for each in addressed):
        return
    ports = ports_of(host)
    dead = [interface for each in ports if each.is_down for interface in each.interfaces if interface in addressed]
    active = next((each for each in ports if each.port.is_active), None)
    idle = next((each for each in host.interfaces if value_of(each.carrier) and not each.parent), None)
    if dead and active:
        detail = f"Its port is down, while {active.adapter.label}/{active.port.number} is active and has no address."
        yield suggests(
            "ipoib.wrong-port", host.interface_subject(dead[0].name), detail, dead[0].addresses, active.state
        )
    elif idle and not addressed[0].parent:
        detail = f"It has the address and no carrier, while {idle.name} has a carrier and no address."
        yield suggests(
            "ipoib.wrong-port", host.interface_subject(addressed[0].name), detail, addressed[0].addresses, idle.carrier
        )


@each_host
def children(host: Host, cluster: Cluster) -> Iterator[Observation]:
    trouble = _trouble(cluster, Complaint.UNREACHABLE, Complaint.HANG, Complaint.DROPS)
    for child in host.interfaces:
        parent = host.interface(child.parent or child.name.rpartition(".")[0])
        if parent is None or value_of(child.enabled) is False:
            continue
        subject = host.interface_subject(child.name)
        if value_of(parent.enabled) is False:
            yield shows("ipoib.parent-down", subject, f"Its parent {parent.name} is down.", child.quote, parent.enabled)
        elif trouble and child.mtu and parent.mtu and child.mtu.value > parent.mtu.value:
            detail = f"Its MTU of {child.mtu.value} is above its parent's {parent.mtu.value}."
            yield trouble[0]("ipoib.mtu-mismatch", subject, detail, child.mtu, parent.mtu, trouble[1])


@each_host
def shared_subnets(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """With arp_ignore and a routing rule for each interface this works, and no listing shows those."""
    trouble = _trouble(cluster, Complaint.UNREACHABLE, Complaint.ONE_DIRECTION) if len(host.interfaces) > 1 else None
    first: dict[IPv4Network, Interface] = {}
    for interface in host.interfaces if trouble else ():
        for network in _networks(interface):
            if trouble and (other := first.setdefault(network, interface)) is not interface:
                detail = f"{other.name} and {interface.name} are both in {network}, so either may answer ARP for both."
                yield trouble[0](
                    "ipoib.arp-flux", host.subject(), detail, other.addresses, interface.addresses, trouble[1]
                )


@each_host
def unexplained_lack_of_carrier(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """With no word on the port, any layer below may be at fault, unless another interface shows that they work."""
    complaint = cluster.said(*Complaint)
    if not complaint or host.events("join-failed") or any(port.state for _, port in host.ports()):
        return
    works = any(value_of(each.carrier) for each in host.interfaces)
    for each in host.interfaces:
        parent = host.interface(each.parent)
        if value_of(each.carrier) is not False or value_of(each.enabled) is False:
            continue
        subject = host.interface_subject(each.name)
        if not works and not (parent and value_of(parent.enabled) is False):
            below = ("partition.not-member", "sm.missing") if each.parent else ("link.down", "sm.missing")
            for finding in (*below, "ipoib.join-refused"):
                yield hints(finding, subject, "It has no carrier.", each.carrier, complaint.quote)


def uneven_peers(cluster: Cluster) -> Iterator[Observation]:
    trouble = _trouble(cluster, Complaint.UNREACHABLE, Complaint.HANG, Complaint.DROPS)
    if trouble is None:
        return
    stance, quote = trouble
    first: dict[IPv4Network | str, tuple[Host, Interface, Fact[int]]] = {}
    for host in cluster.hosts:
        for ours in host.interfaces:
            if ours.mtu is None or value_of(ours.carrier) is False or value_of(ours.addresses) == ():
                continue
            peer, theirs, mtu = first.setdefault(next(iter(_networks(ours)), ours.name), (host, ours, ours.mtu))
            if peer is host:
                continue
            subject = host.interface_subject(ours.name)
            if mtu.value != ours.mtu.value:
                detail = f"Its MTU is {ours.mtu.value}, and that of {peer.name} is {mtu.value}."
                yield stance("ipoib.mtu-mismatch", subject, detail, ours.mtu, mtu, quote)
            if is_connected(ours) != is_connected(theirs):
                detail = f"Of this interface and {peer.name}'s, only one is in connected mode."
                yield stance("ipoib.mode-mismatch", subject, detail, ours.mode or ours.mtu, theirs.mode or mtu, quote)


def _networks(interface: Interface) -> list[IPv4Network]:
    return [address.network for address in value_of(interface.addresses) or ()]


CHECKS = (unconfigured, misplaced_addresses, children, shared_subnets, unexplained_lack_of_carrier, uneven_peers)
