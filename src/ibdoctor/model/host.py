"""A host and everything read about it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar, cast

from ibdoctor.model.documents import Standing
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import Value
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.subjects import Place, Subject
from ibdoctor.model.subnet import Interface
from ibdoctor.model.system import Kernel

V = TypeVar("V", bound=Value)


class Host(Value, frozen=True):
    name: str
    standing: Standing
    tools: tuple[str, ...]
    adapters: tuple[Adapter, ...]
    interfaces: tuple[Interface, ...]
    items: Mapping[type[Value], Sequence[Value]]
    """Records that need no joining, by type and in the order read."""

    def all(self, kind: type[V]) -> Sequence[V]:
        return cast("Sequence[V]", self.items.get(kind, ()))

    def latest(self, kind: type[V]) -> V | None:
        found = self.all(kind)
        return found[-1] if found else None

    def events(self, *names: str) -> list[Event]:
        return [event for event in self.all(Event) if event.signature.name in names]

    def ports(self) -> Iterator[tuple[Adapter, Port]]:
        return ((adapter, port) for adapter in self.adapters for port in adapter.ports)

    def infiniband_ports(self) -> list[tuple[Adapter, Port]]:
        return [(adapter, port) for adapter, port in self.ports() if not port.is_ethernet]

    def interface(self, name: str) -> Interface | None:
        return next((each for each in self.interfaces if each.name == name), None)

    def adapter(self, name_or_address: str) -> Adapter | None:
        found = (each for each in self.adapters if name_or_address in (each.name, each.pci_address))
        return next(found, None) if name_or_address else None

    def port_under(self, interface_name: str) -> tuple[Adapter, Port] | None:
        """The port that carries an IPoIB interface: the one on record, or the only one."""
        ports = self.infiniband_ports()
        interface = self.interface(interface_name)
        if interface is not None and interface.device:
            ports = [(a, p) for a, p in ports if a.label == interface.device and interface.port in (0, p.number)]
        elif interface is not None and interface.port_guid is not None:
            ports = [(a, p) for a, p in ports if p.guid is None]
        return ports[0] if len(ports) == 1 else None

    def subject(self, adapter: Adapter | None = None, port: Port | None = None, interface: str = "") -> Subject:
        kernel = self.latest(Kernel)
        facts = {
            "board id": adapter and adapter.board_id,
            "firmware": adapter and adapter.firmware,
            "cable part": port.cable.part if port and port.cable else None,
            "kernel": kernel and kernel.release,
        }
        place = Place(self.name, adapter.label if adapter else "", port.number if port else 0, interface)
        return Subject((place,), tuple((name, fact.value) for name, fact in facts.items() if fact))

    def interface_subject(self, name: str) -> Subject:
        adapter, port = self.port_under(name) or (None, None)
        return self.subject(adapter, port, name)

    def event_subject(self, event: Event) -> Subject:
        if interface := event.values.get("interface"):
            return self.interface_subject(interface)
        device, number = event.values.get("device", ""), event.values.get("port", "")
        port = int(number) if number.isdecimal() else 0
        if adapter := self.adapter(device):
            return self.subject(adapter, next((p for p in adapter.ports if p.number == port), None))
        # A PCI address that nothing ties to a name might be any of the named adapters.
        if ":" in device and any(not each.pci_address for each in self.adapters):
            return self.subject()
        return Subject((Place(self.name, device, port),), self.subject().traits)
