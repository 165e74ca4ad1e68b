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
        self._fabric = cluster.fabric
        ends = ((switch.place, host.place) for switch, host in (link.ends for link in cluster.fabric.links))
        self._switches = {host: switch.node for switch, host in ends if switch.is_switch and not host.is_switch}

    def ceiling(self, place: Place) -> float | None:
        """Gb/s: the link or the narrowest PCIe hop, whichever is less."""
        if place not in self._ceilings:
            found = self._port(place)
            self._ceilings[place] = _ceiling(self._hosts[place.node], *found) if found else None
        return self._ceilings[place]

    def switch_of(self, places: Iterable[Place]) -> dict[str, str]:
        """By node, for those of one rail's ports or interfaces that the map of the fabric has."""
        return {place.node: switch for place in places if (switch := self._switches.get(self._in_fabric(place)))}

    def first_switches(self) -> dict[str, str]:
        """By node, for a plan that is made before the nodes have said which ports they use."""
        return {place.node: switch for place, switch in reversed(self._switches.items())}

    def _in_fabric(self, place: Place) -> Place:
        """The fabric knows a port by its GUID, and may call it something else."""
        if found := self._port(place):
            adapter, port = found
            link = self._fabric.link_of(value_of(port.guid))
            return link.ends[1].place if link else Place(place.node, adapter.name, port.number)
        return place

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
