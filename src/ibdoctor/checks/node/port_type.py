"""Ports in Ethernet mode where InfiniBand is wanted."""

from collections.abc import Iterator

from ibdoctor.checks.node.ports import ports_of
from ibdoctor.knowledge.hardware import chip_with_id
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Proof, value_of
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, rules_out, suggests
from ibdoctor.model.pci import PciDevice
from ibdoctor.model.statements import Remark

WRONG_TYPE = "adapter.wrong-port-type"
_NEEDS_INFINIBAND = ("no-umad-port", "sm-bind", "sm-port", "sm-port-down", "no-interface")


def only_ethernet(host: Host) -> Proof:
    """A line that shows Ethernet mode, if nothing on the host shows InfiniBand."""
    ports = [port for _, port in host.ports() if port.link_layer or port.next_link_layer or port.state]
    if ports:
        return ports[0].link_layer or ports[0].next_link_layer if all(port.is_ethernet for port in ports) else None
    if host.interfaces:
        return None
    functions = [each for each in host.all(PciDevice) if not each.is_bridge and each.description]
    if functions:
        capable = (each for each in functions if (chip := chip_with_id(each.part_id)) and chip.speeds)
        return next((each.quote for each in capable), None) if all(each.is_ethernet for each in functions) else None
    return next((event.quote for event in host.events("ethernet-port")), None)


def ethernet_mode(cluster: Cluster) -> Iterator[Observation]:
    wanted = cluster.said(Remark.WANTS_INFINIBAND, Remark.MANAGER_RUNS, Remark.SWITCH_MODEL)
    if cluster.said(Remark.WANTS_ETHERNET) and not cluster.said(Remark.WANTS_INFINIBAND):
        return
    complaint = cluster.doubt
    peer = _unlinked_peer(cluster) if cluster.said(Remark.BACK_TO_BACK) else None
    twin = next((p.link_layer for host in cluster.hosts for _, p in host.infiniband_ports() if p.is_active), None)
    for host in cluster.hosts:
        proof = only_ethernet(host)
        ports = ports_of(host)
        if proof is None:
            if ports and all(each.port.link_layer and not each.port.is_ethernet for each in ports):
                yield from (
                    rules_out(WRONG_TYPE, each.subject, "it is up as InfiniBand")
                    for each in ports
                    if each.port.has_link
                )
            continue
        needed = next((event.quote for event in host.events(*_NEEDS_INFINIBAND)), wanted and wanted.quote)
        is_up = any(each.port.has_link for each in ports)
        # A port that is up as Ethernet may be meant so, whatever else the report mentions.
        if needed and (not is_up or host.events(*_NEEDS_INFINIBAND) or cluster.said(Remark.WANTS_INFINIBAND)):
            detail = "Every port is in Ethernet mode, where there is no subnet manager, IPoIB or management packet."
            yield suggests(WRONG_TYPE, host.subject(), detail, proof, needed)
        elif peer and not is_up:
            detail = "This end is in Ethernet mode and the other end is InfiniBand."
            yield suggests(WRONG_TYPE, host.subject(), detail, proof, peer)
        elif complaint and ports and not is_up and twin:
            detail = "Its only ports are down in Ethernet mode, while another node is up as InfiniBand."
            yield suggests(WRONG_TYPE, host.subject(), detail, proof, twin)
        elif complaint and not is_up and any(each.chip is None or each.chip.speeds for each in ports):
            detail = "Every port is in Ethernet mode, and will not link to an InfiniBand partner."
            yield hints(WRONG_TYPE, host.subject(), detail, proof, complaint)


def _unlinked_peer(cluster: Cluster) -> Proof:
    ports = (port for host in cluster.hosts for _, port in host.infiniband_ports())
    return next((port.link_layer for port in ports if port.link_layer and port.state and not port.has_link), None)


def pending_change(cluster: Cluster) -> Iterator[Observation]:
    for host in cluster.hosts:
        for each in ports_of(host):
            now, later = each.port.link_layer, each.port.next_link_layer
            if now and later and now.value is not value_of(later) and each.is_down:
                detail = (
                    f"The port runs as {now.value.value}; {later.value.value} takes effect at the next firmware reset."
                )
                fix = "Reboot the host, or reset the adapter with mlxfwreset."
                yield suggests(WRONG_TYPE, each.subject, detail, now, later, fix=fix)


CHECKS = (ethernet_mode, pending_change)
