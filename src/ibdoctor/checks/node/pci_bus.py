"""A host's PCI devices as a tree."""

from ibdoctor.model.host import Host
from ibdoctor.model.pci import PciDevice

_DEEPEST_PATH = 16


class Bus:
    def __init__(self, host: Host) -> None:
        devices = host.all(PciDevice)
        self._by_address = {each.address: each for each in devices}
        parents = {each.parent for each in devices} - {""}
        self.functions = [each for each in devices if not each.is_bridge and each.address not in parents]

    def above(self, device: PciDevice) -> list[PciDevice]:
        """The bridges, nearest first."""
        path = [device]
        while path[-1].parent and len(path) < _DEEPEST_PATH and (bridge := self._by_address.get(path[-1].parent)):
            path.append(bridge)
        return path[1:]
