"""A port together with what its host knows about it."""

from ibdoctor.checks.logs.timeline import is_later
from ibdoctor.knowledge.hardware import Chip, chip_of, is_virtual
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import Proof, Value, value_of
from ibdoctor.model.hardware import Adapter, PhysicalState, Port
from ibdoctor.model.host import Host
from ibdoctor.model.subjects import Subject
from ibdoctor.model.subnet import Interface


class HostPort(Value, frozen=True):
    host: Host
    adapter: Adapter
    port: Port

    @property
    def subject(self) -> Subject:
        return self.host.subject(self.adapter, self.port)

    @property
    def chip(self) -> Chip | None:
        return chip_of(self.adapter)

    @property
    def state(self) -> Proof:
        return self.port.state or self.port.physical

    @property
    def is_down(self) -> bool:
        return self.state is not None and not self.port.has_link

    @property
    def is_virtually_down(self) -> bool:
        """The cable has a link, and only the virtual port on top of it is down."""
        return self.is_down and value_of(self.port.physical) is PhysicalState.LINK_UP and not self.port.is_ethernet

    @property
    def is_virtual(self) -> bool:
        """ibstatus and rdma link print no part id, but only a virtual function can lack a GUID."""
        part = self.adapter.part_id
        return is_virtual(part.value) if part else value_of(self.port.guid) == 0

    @property
    def zero_guid(self) -> Proof:
        return next((guid for guid in (self.port.guid, self.adapter.guid) if guid and not guid.value), None)

    @property
    def interfaces(self) -> list[Interface]:
        place = (self.adapter.label, self.port.number)
        is_only = len(self.host.adapters) == len(self.adapter.ports) == 1 and len(self.host.interfaces) == 1
        return [
            each
            for each in self.host.interfaces
            if (each.device, each.port) == place or (is_only and not each.device and not each.port_guid)
        ]

    @property
    def unplugged(self) -> Event | None:
        """The driver's last word on this port's cage, if that was 'unplugged'."""
        if self.adapter.pci_address:
            events = [
                each for each in module_events(self.host) if each.values.get("device") == self.adapter.pci_address
            ]
            return next((each for each in events if each.signature.name == "cable-unplugged"), None)
        events = module_events(self.host)
        return events[0] if events and all(each.signature.name == "cable-unplugged" for each in events) else None


def ports_of(host: Host) -> list[HostPort]:
    return [HostPort(host, adapter, port) for adapter, port in host.ports()]


def module_events(host: Host) -> list[Event]:
    """The latest 'plugged' or 'unplugged' of each cage."""
    latest: dict[tuple[str | None, str | None], Event] = {}
    for event in host.events("cable-plugged", "cable-unplugged"):
        cage = (event.values.get("device"), event.values.get("cage"))
        if cage not in latest or is_later(event.last, latest[cage].last):
            latest[cage] = event
    return list(latest.values())
