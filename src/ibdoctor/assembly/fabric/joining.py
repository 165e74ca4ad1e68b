"""Builds the Fabric."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ibdoctor.assembly.fabric.intended import intended_cables
from ibdoctor.assembly.fabric.naming import Name, name_nodes
from ibdoctor.assembly.fabric.subnets import histories
from ibdoctor.assembly.fabric.tiers import tiers_of
from ibdoctor.model.enclosures import Enclosure
from ibdoctor.model.evidence import Gap, Value
from ibdoctor.model.fabric import End, Fabric, Link, Node, Subnet
from ibdoctor.model.host import Host
from ibdoctor.model.surveys import Listing, NodeNames, Plan, Survey


def join_fabric(items: Sequence[Value], hosts: Sequence[Host]) -> tuple[Fabric, list[Gap]]:
    chosen = {guid: name for item in items if isinstance(item, NodeNames) for guid, name in item.by_guid.items()}
    owners = {
        port.guid.value: (host.name, adapter.label)
        for host in hosts
        for adapter, port in host.infiniband_ports()
        if " " not in host.name and port.guid and port.guid.value
    }
    looks = histories(
        [item for item in items if isinstance(item, Survey)], [item for item in items if isinstance(item, Listing)]
    )
    names = name_nodes((node for now, _ in looks for node in now.subnet.nodes), chosen, owners)
    names |= name_nodes((node for _, before in looks if before for node in before.subnet.nodes), chosen, owners)
    subnets = tuple(_subnet(now, names, before and _subnet(before, names, None)) for now, before in looks)
    links = tuple(link for subnet in subnets for link in subnet.links)
    nodes = [node for subnet in subnets for node in subnet.nodes]
    plans = [item for item in items if isinstance(item, Plan)]
    intended = intended_cables(subnets, plans[-1].cables if plans else ())
    fabric = Fabric(
        subnets,
        tuple(node for node in nodes if node.tier),
        links,
        () if isinstance(intended, Gap) else intended,
        tuple(item for item in items if isinstance(item, Enclosure)),
        {end: link for link in links for end in link.ends},
        {node.port_guid: node for node in nodes if not node.tier and node.port_guid},
    )
    return fabric, [intended] if isinstance(intended, Gap) else []


def _subnet(survey: Survey, names: Mapping[Node, Name], earlier: Subnet | None) -> Subnet:
    tiers = tiers_of(survey)
    nodes = [
        replace(node, name=names[node][0], device=names[node][1], tier=tiers.get(index, 0))
        for index, node in enumerate(survey.subnet.nodes)
    ]
    links = []
    for one, port, other, other_port in survey.cables:
        first, second = nodes[one], nodes[other]
        near, far = first.ports[port].status, second.ports[other_port].status
        ends = (End(first, port), End(second, other_port))
        if second.tier and not 0 < first.tier <= second.tier:
            ends = (ends[1], ends[0])
        # Only some chips can tell FDR10 from QDR.
        speed = near.speed if near.speed is far.speed else max(filter(None, (near.speed, far.speed)))
        links.append(Link(ends, speed, near.lanes or far.lanes))
    return replace(survey.subnet, nodes=tuple(nodes), links=tuple(links), earlier=earlier)
