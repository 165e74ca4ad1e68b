"""Joins one host's adapters, ports and interfaces by name, PCI address and GUID."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import astuple, replace

from ibdoctor.assembly.merging import merge, merge_ports
from ibdoctor.model.evidence import Fact, Quote, value_of
from ibdoctor.model.hardware import MST_DEVICE, Adapter, Port, named_by_lid
from ibdoctor.model.rates import Speed
from ibdoctor.model.subnet import Interface

_PCI_ADDRESS = re.compile(r"(?:([0-9a-f]{4,5}):)?([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])")


def join_adapters(records: Iterable[Adapter | Port]) -> tuple[Adapter, ...]:
    adapters: list[Adapter] = []
    for record in _with_lids_resolved(list(records)):
        new = record if isinstance(record, Adapter) else _adapter_of(record)
        if new is None:
            continue
        same = [n for n, known in enumerate(adapters) if _is_same(known, new)]
        if not same:
            adapters.append(new)
            continue
        # One record can tie two together, as a name with a PCI address does.
        for index in reversed(same[1:]):
            if not _contradicts(adapters[same[0]], adapters[index]):
                adapters[same[0]] = merge(adapters[same[0]], adapters.pop(index))
        adapters[same[0]] = merge(adapters[same[0]], new)
    return tuple(replace(each, ports=_join_ports(each.ports)) for each in _place_nameless(adapters))


def join_interfaces(records: Iterable[Interface], adapters: Sequence[Adapter]) -> tuple[Interface, ...]:
    interfaces: dict[str, Interface] = {}
    for record in records:
        interfaces[record.name] = merge(interfaces[record.name], record) if record.name in interfaces else record
    by_guid = {port.guid.value: (adapter, port) for adapter in adapters for port in adapter.ports if port.guid}
    for name, interface in interfaces.items():
        if interface.port_guid and (owner := by_guid.get(interface.port_guid.value)):
            interfaces[name] = replace(interface, device=owner[0].label, port=owner[1].number)
    return tuple(interfaces.values())


def _with_lids_resolved(records: Sequence[Adapter | Port]) -> Iterator[Adapter | Port]:
    """What a query by LID said belongs to the host's own port if that port has the LID."""
    own = {
        named_by_lid(port.lid.value): port
        for port in records
        if isinstance(port, Port) and port.lid and port.device != named_by_lid(port.lid.value)
    }
    for record in records:
        if isinstance(record, Port) and (port := own.get(record.device)):
            yield replace(record, device=port.device, number=port.number)
        else:
            yield record


def _adapter_of(port: Port) -> Adapter | None:
    quote = _any_quote(port)
    if quote is None:
        return None
    if address := _PCI_ADDRESS.fullmatch(port.device.lower()):
        return Adapter(quote, pci_address=f"{address[1] or '0000'}:{address[2]}", ports=(port,))
    if mst := MST_DEVICE.search(port.device):
        return Adapter(quote, part_id=Fact(int(mst[1]), quote), ports=(port,), mst_name=mst[0])
    return Adapter(quote, port.device, ports=(port,))


def _any_quote(port: Port) -> Quote | None:
    counts = (count for sample in port.samples for count in sample.counts.values())
    facts = (*astuple(port), *(astuple(port.cable) if port.cable else ()), next(counts, None))
    return next((fact.quote for fact in facts if isinstance(fact, Fact)), None)


def _is_same(known: Adapter, new: Adapter) -> bool:
    if known.name and new.name:
        return known.name == new.name
    if known.pci_address and new.pci_address:
        return known.pci_address == new.pci_address
    if known.mst_name and new.mst_name:
        return known.mst_name == new.mst_name
    if known.guid and new.guid and known.guid.value:
        return known.guid.value == new.guid.value
    return (
        not known.label
        and not new.label
        and bool(known.ports and new.ports)
        and known.ports[0].device == new.ports[0].device
    )


def _contradicts(one: Adapter, other: Adapter) -> bool:
    pairs = (
        (one.name, other.name),
        (one.pci_address, other.pci_address),
        (one.mst_name, other.mst_name),
        (value_of(one.guid), value_of(other.guid)),
        (value_of(one.part_id), value_of(other.part_id)),
    )
    return any(ours and theirs and ours != theirs for ours, theirs in pairs)


def _place_nameless(adapters: list[Adapter]) -> list[Adapter]:
    """Gives what lspci, mlxlink or smpquery said to the named adapter that it must be about."""
    queried = [each for each in adapters if " " in each.name]
    placed = [each for each in adapters if each.name and " " not in each.name]
    nameless = sorted((each for each in adapters if not each.name), key=lambda each: not each.pci_address)
    for adapter in nameless:
        fits = [n for n, known in enumerate(placed) if not _contradicts(known, adapter)]
        rivals = [each for each in nameless if each.pci_address and value_of(each.part_id) == value_of(adapter.part_id)]
        if lids := {port.lid.value for port in adapter.ports if port.lid and port.lid.value}:
            fits = [n for n in fits if any(value_of(port.lid) in (None, *lids) for port in placed[n].ports)]
        if len(fits) > 1 and not adapter.pci_address and all(not port.device and port.pkeys for port in adapter.ports):
            # With no device named, the management tools use the first active port.
            fits = [n for n in fits if any(p.is_active and not p.is_ethernet for p in placed[n].ports)][:1]
        if len(fits) == 1 and (len(rivals) <= 1 or adapter.ports or not adapter.pci_address):
            placed[fits[0]] = merge(placed[fits[0]], adapter)
        elif fits and not adapter.ports and len(rivals) <= len(fits):
            # Each function is one of the named adapters, though which is unknown.
            if len(rivals) == sum(bool(each.pci_address) for each in nameless):
                for index in fits:
                    placed[index] = replace(placed[index], part_id=placed[index].part_id or adapter.part_id)
        else:
            placed.append(adapter)
    return placed + queried


def _join_ports(records: Sequence[Port]) -> tuple[Port, ...]:
    numbered = [port for port in records if port.number]
    ports: dict[int, Port] = {}
    for record in records:
        number = record.number or _likely_number(record, numbered)
        port = record if record.number else replace(record, number=number)
        ports[number] = merge_ports(ports[number], port) if number in ports else port
    return tuple(_with_rate(ports[number]) for number in sorted(ports))


def _likely_number(record: Port, numbered: Sequence[Port]) -> int:
    same_lid = (port for port in numbered if record.lid and value_of(port.lid) == record.lid.value)
    active = (port for port in numbered if record.pkeys and port.is_active)
    return next((port.number for port in (*same_lid, *active)), min((port.number for port in numbered), default=1))


def _with_rate(port: Port) -> Port:
    if port.rate is None and port.speed and port.lanes:
        return replace(port, rate=Fact(Speed.rate(port.speed.value, port.lanes.value), port.speed.quote))
    return port
