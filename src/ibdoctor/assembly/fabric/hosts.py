"""Gives hosts what the fabric knows about their ports."""

from msgspec.structs import replace

from ibdoctor.model.evidence import Fact, value_of
from ibdoctor.model.fabric import Fabric, Node, Subnet
from ibdoctor.model.hardware import Port
from ibdoctor.model.host import Host
from ibdoctor.model.subnet import GroupListing, partition_of


def with_the_fabrics_facts(host: Host, fabric: Fabric) -> Host:
    """Only for a host whose IPoIB is in trouble: the keys and groups decide why a join fails."""
    if not host.events("join-failed") and all(value_of(each.carrier) is not False for each in host.interfaces):
        return host
    nodes = {
        port.guid.value: node
        for _, port in host.infiniband_ports()
        if port.guid and (node := fabric.by_port_guid.get(port.guid.value))
    }
    adapters = tuple(
        replace(adapter, ports=tuple(_filled(port, nodes.get(value_of(port.guid) or 0)) for port in adapter.ports))
        for adapter in host.adapters
    )
    items = dict(host.items)
    if len(nodes) == 1 and not host.all(GroupListing):
        (node,) = nodes.values()
        items[GroupListing] = [_groups_of(node, each) for each in fabric.subnets if each.groups and node in each.nodes]
    return replace(host, adapters=adapters, items=items)


def _filled(port: Port, node: Node | None) -> Port:
    seen = next(iter(node.ports.values()), None) if node else None
    if node is None or seen is None:
        return port
    mtu = Fact(seen.status.mtu, seen.quote) if seen.status.mtu else None
    return replace(port, pkeys=port.pkeys or node.pkeys, active_mtu=port.active_mtu or mtu)


def _groups_of(node: Node, subnet: Subnet) -> GroupListing:
    """As `saquery -g` would list them on that port. Where IPoIB runs only on other partitions, no group is missing."""
    partitions = set(map(partition_of, node.pkeys.value if node.pkeys else ()))
    asked = [fact for partition, fact in subnet.groups.items() if partition in partitions]
    groups = tuple(fact.value for fact in asked if fact.value)
    runs_elsewhere = not groups and any(fact.value for fact in subnet.groups.values())
    is_complete = 0 < len(asked) == len(partitions) and not runs_elsewhere
    return GroupListing(asked[0].quote if asked else subnet.quote, groups, is_complete)
