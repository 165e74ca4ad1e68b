"""What a cable's part number and the firmware's status opcode say."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.knowledge.hardware import cable_family, opcodes
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, shows, suggests
from ibdoctor.model.statements import Remark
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
def status_opcodes(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for adapter, port in host.ports():
        if port.status_opcode and (opcode := opcodes().get(port.status_opcode.value)):
            detail = f"The firmware says that {opcode.meaning} (opcode {port.status_opcode.value})."
            for stance, finding in ((shows, opcode.shows), (suggests, opcode.suggests)):
                if finding:
                    yield stance(finding, host.subject(adapter, port), detail, port.status_opcode)


CHECKS = (ethernet_parts, status_opcodes)
