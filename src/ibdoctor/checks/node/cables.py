"""What a cable's part number, its module and the firmware's status opcode say."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.port_state import should_be_up
from ibdoctor.checks.node.ports import module_events, ports_of
from ibdoctor.knowledge.hardware import cable_family, opcodes
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import value_of
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, shows, suggests
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subjects import EVERYWHERE


def ethernet_parts(cluster: Cluster) -> Iterator[Observation]:
    read = [
        (host, adapter, port, port.cable.part)
        for host in cluster.hosts
        for adapter, port in host.ports()
        if port.cable and port.cable.part
    ]
    for host, adapter, port, part in read:
        if not port.is_ethernet and (family := cable_family(part.value)) and family.ethernet_only:
            stance = shows if port.link_layer or port.speed else suggests
            yield stance("cable.ethernet-only", host.subject(adapter, port), f"{part.value} is a {family.name}.", part)
    ports = [port for host in cluster.hosts for _, port in host.ports()]
    if read or cluster.said(Remark.WANTS_ETHERNET) or (ports and all(port.is_ethernet for port in ports)):
        return
    for said in cluster.all_said(Remark.CABLE_PART):
        if (family := cable_family(said.value)) and family.ethernet_only:
            yield suggests("cable.ethernet-only", EVERYWHERE, f"{said.value} is a {family.name}.", said.quote)


@each_host
def status_opcodes(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """A spare port has no cable or is switched off, which is a fault only if it should be up."""
    ports = ports_of(host)
    for each in ports:
        adapter, port = each.adapter, each.port
        if port.status_opcode and (opcode := opcodes().get(port.status_opcode.value)):
            if each.is_down and not should_be_up(each, ports, cluster) and len(ports) > 1:
                continue
            detail = f"The firmware says that {opcode.meaning} (opcode {port.status_opcode.value})."
            for stance, finding in ((shows, opcode.shows), (suggests, opcode.suggests)):
                if finding:
                    yield stance(finding, host.subject(adapter, port), detail, port.status_opcode)


@each_host
def module_sensors(host: Host, cluster: Cluster) -> Iterator[Observation]:
    ports = ports_of(host)
    for each in ports:
        readings = each.port.cable and each.port.cable.readings
        if not readings or (each.is_down and not should_be_up(each, ports, cluster)):
            continue
        for reading in readings.value:
            # Lanes beyond the link's width are dark by design, and a passive cable reports no limits.
            lanes = reading.lanes[: value_of(each.port.lanes)]
            if len(lanes) > 1 and each.port.has_link and each.port.lanes is None:
                continue
            outside = [value for value in lanes if not reading.low <= value <= reading.high]
            if outside and reading.low < reading.high:
                # No light may as well be the far end's doing, and a port that is down switches its laser off.
                is_light = "power" in reading.name
                stance = shows if not is_light else suggests if each.port.has_link else hints
                detail = (
                    f"The module's {reading.name} reads {outside[0]:g}, outside {reading.low:g} to {reading.high:g}."
                )
                yield stance("cable.module-fault", each.subject, detail, reading.quote)


@each_host
def empty_cages(host: Host, cluster: Cluster) -> Iterator[Observation]:
    events = module_events(host)
    empty = [each for each in events if each.signature.name == "cable-unplugged"]
    complaint = cluster.said(Complaint.LINK_DOWN, Complaint.DROPS) if empty else None
    is_unseen = not any(port.state for _, port in host.ports())
    for event in empty:
        if complaint and is_unseen:
            stance = suggests if len(empty) == len(events) else hints
            yield stance("cable.unplugged", host.event_subject(event), "The driver sees no cable.", event.last.quote)
        else:
            yield shows("cable.empty-port", host.event_subject(event), "The driver sees no cable.", event.last.quote)


CHECKS = (ethernet_parts, status_opcodes, module_sensors, empty_cages)
