"""Finds what the fabric and the hosts know of the places that findings name."""

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.fabric import End, Node
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.pci import PciDevice
from ibdoctor.model.subjects import Place


class Atlas:
    def __init__(self, cluster: Cluster) -> None:
        self.fabric = cluster.fabric
        self._hosts = {host.name: host for host in cluster.hosts}
        self._nodes: dict[tuple[bool, str], list[Node]] = {}
        for node in cluster.fabric.nodes():
            self._nodes.setdefault((node.is_switch, node.name), []).append(node)

    def end(self, place: Place) -> End | None:
        """Its port is 0 where the place is a whole node, or is not known to be one port."""
        nodes = self._nodes.get((place.is_switch, place.node), [])
        if place.is_switch:
            return End(nodes[0], place.port) if nodes else None
        _, port = self._hardware(place)
        by_guid = self.fabric.by_port_guid.get(port.guid.value) if port and port.guid else None
        by_name = (each for each in nodes if each.device == place.device and place.port in (0, *each.ports))
        node = by_guid or next(by_name, None)
        if node and (place.device or place.port):
            return End(node, next(iter(node.ports), 0))
        return End(nodes[0], 0) if nodes else None

    def port(self, place: Place) -> Port | None:
        return self._hardware(place)[1]

    def slot(self, place: Place) -> str:
        """The slot's own label, or else the adapter's PCI address."""
        adapter, _ = self._hardware(place)
        if adapter is None or not adapter.pci_address:
            return ""
        devices = self._hosts[place.node].all(PciDevice)
        slot = next((each.slot.value for each in devices if each.address == adapter.pci_address and each.slot), "")
        return f"slot {slot} (PCI {adapter.pci_address})" if slot else f"PCI {adapter.pci_address}"

    def _hardware(self, place: Place) -> tuple[Adapter | None, Port | None]:
        host = None if place.is_switch else self._hosts.get(place.node)
        adapter = host.adapter(place.device) if host else None
        ports = adapter.ports if adapter else ()
        return adapter, next((port for port in ports if place.port in (0, port.number)), None)
