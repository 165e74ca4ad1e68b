"""What the hardware lets a port carry, and which switch it is cabled to."""

from collections.abc import Iterable, Iterator

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import value_of
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.host import Host
from ibdoctor.model.pci import PciDevice
from ibdoctor.model.subjects import Place

# Roughly what packet headers and acknowledgements leave of a PCIe link.
_PCIE_PAYLOAD = 0.8


class Hardware:
    def __init__(self, cluster: Cluster) -> None:
        self._hosts = {host.name: host for host in cluster.hosts}
        self._ceilings: dict[Place, float | None] = {}
        self._switches: dict[int | tuple[str, str, int], str] = {}
        for link in cluster.fabric.links:
            for near, far in (link.ends, link.ends[::-1]):
                if far.place.is_switch and not near.place.is_switch:
                    self._switches[near.place.node, near.place.device, near.place.port] = far.place.node

    def ceiling(self, place: Place) -> float | None:
        """Gb/s: the link or the narrowest PCIe hop, whichever is less."""
        if place not in self._ceilings:
            found = self._port(place)
            self._ceilings[place] = _ceiling(self._hosts[place.node], *found) if found else None
        return self._ceilings[place]

    def switch_of(self, places: Iterable[Place]) -> dict[str, str]:
        """By node, for those of one rail's ports or interfaces that the map of the fabric has."""
        switches = {}
        for place in places:
            adapter, port = self._port(place) or (None, None)
            if adapter and port:
                by_guid = self._switches.get(value_of(port.guid) or 0)
                switches[place.node] = by_guid or self._switches.get((place.node, adapter.name, port.number), "")
        return {node: switch for node, switch in switches.items() if switch}

    def first_switches(self) -> dict[str, str]:
        """By node, for a plan that is made before the nodes have said which ports they use."""
        return {key[0]: switch for key, switch in reversed(self._switches.items()) if isinstance(key, tuple)}

    def _port(self, place: Place) -> tuple[Adapter, Port] | None:
        host = self._hosts.get(place.node)
        if host and place.interface:
            return host.port_under(place.interface)
        adapter = host.adapter(place.device) if host else None
        return next(((adapter, port) for port in adapter.ports if port.number == place.port), None) if adapter else None


def _ceiling(host: Host, adapter: Adapter, port: Port) -> float | None:
    if port.is_ethernet and not adapter.pci_address:
        return None  # Soft-RoCE states a rate that it is nowhere near.
    link = port.speed.value.data_rate(port.lanes.value) if port.speed and port.lanes else value_of(port.rate)
    return min([link, *(_PCIE_PAYLOAD * each for each in _hops(host, adapter))]) if link else None


def _hops(host: Host, adapter: Adapter) -> Iterator[float]:
    devices = {device.address: device for device in host.all(PciDevice)}
    device = devices.pop(adapter.pci_address, None)
    while device:
        if device.link and device.link.value.capacity:
            yield device.link.value.capacity
        device = devices.pop(device.parent, None)
