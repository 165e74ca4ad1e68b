"""The hardware and software that were seen, as the tables that a support engineer asks for first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from ibdoctor.knowledge.hardware import chip_of, switch_chips
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import Port
from ibdoctor.model.host import Host
from ibdoctor.model.mpi import OpenMpiBuild, dotted
from ibdoctor.model.nodesets import fold
from ibdoctor.model.pci import PciDevice
from ibdoctor.model.rates import describe
from ibdoctor.model.statements import Remark
from ibdoctor.model.subnet import SubnetManager
from ibdoctor.model.system import Distribution, Kernel, Packages, VendorStack

Cells = tuple[str, ...]
_MOST_ROWS = 40
_LONGEST_LIST = 80
_STATED = {
    Remark.ADAPTER_MODEL: "Adapter",
    Remark.SWITCH_MODEL: "Switch",
    Remark.CABLE_PART: "Cable",
    Remark.DISTRIBUTION: "Distribution",
    Remark.KERNEL: "Kernel",
    Remark.OPEN_MPI: "Open MPI",
    Remark.SWAPPED: "Already swapped",
}


class Table(Value, frozen=True):
    title: str
    columns: Cells
    rows: tuple[Cells, ...]
    left_out: int


def equipment_tables(diagnosis: Diagnosis) -> list[Table]:
    """Hosts that are alike share a row, and those with a finding come first."""
    cluster = diagnosis.cluster
    affected = {name for finding in diagnosis.findings if finding.is_alarm for name in finding.hosts}
    hosts = sorted(cluster.hosts, key=lambda host: host.name not in affected)
    tables = [
        _table(title, ("Nodes", *columns.split(", ")), ((host.name, row) for host in hosts for row in rows_of(host)))
        for title, columns, rows_of in _HOST_TABLES
    ]
    tables += [_switches(cluster), _stated(cluster)]
    return [table for table in tables if table.rows]


def _table(title: str, columns: Cells, rows: Iterable[tuple[str, Cells]]) -> Table:
    """Columns with nothing in them are left out."""
    owners: dict[Cells, list[str]] = {}
    for name, row in rows:
        if any(row):
            owners.setdefault(row, []).append(name)
    folded = [(some_names(names), *row) for row, names in list(owners.items())[:_MOST_ROWS]]
    filled = [index for index in range(len(columns)) if any(row[index] for row in folded)]
    return Table(
        title,
        tuple(columns[index] for index in filled),
        tuple(tuple(row[index] for index in filled) for row in folded),
        len(owners) - len(folded),
    )


def some_names(names: Sequence[str]) -> str:
    """Folded, or counted where folding does not make them short."""
    text = fold(names)
    return text if len(text) <= _LONGEST_LIST else f"{min(names)} and {len(set(names)) - 1:,} more"


def _shown(fact: Fact[Any] | None, spell: Callable[[Any], str] = str) -> str:
    return "" if fact is None else spell(fact.value)


def rate_of(port: Port) -> str:
    if port.speed and port.lanes:
        return describe(port.speed.value, port.lanes.value)
    return _shown(port.rate, "{:g} Gb/s".format)


def _alike_folded(rows_of: Callable[[Host], Iterator[Cells]]) -> Callable[[Host], Iterator[Cells]]:
    """Parts of one host that differ only in their names share a row: mlx5_[0-7]."""

    def folded(host: Host) -> Iterator[Cells]:
        names: dict[Cells, list[str]] = {}
        for row in rows_of(host):
            names.setdefault(row[1:], []).append(row[0])
        return ((_folded(tuple(each)), *rest) for rest, each in names.items())

    return folded


@lru_cache(1000)
def _folded(names: tuple[str, ...]) -> str:
    """The nodes of a cluster have the same few lists of parts."""
    return names[0] if len(names) == 1 else fold(names)


@_alike_folded
def _adapters(host: Host) -> Iterator[Cells]:
    on_bus = {device.address: device for device in host.all(PciDevice)}
    for adapter in host.adapters:
        chip, device = chip_of(adapter), on_bus.get(adapter.pci_address)
        model = chip.name if chip else _shown(adapter.description)
        yield adapter.label, model, _shown(adapter.board_id), _shown(adapter.firmware), _shown(device and device.link)


@_alike_folded
def _ports(host: Host) -> Iterator[Cells]:
    for adapter, port in host.ports():
        state = (
            _shown(each, lambda state: state.name.replace("_", " ").lower()) for each in (port.state, port.physical)
        )
        yield (
            f"{adapter.label}/{port.number}" if port.number else adapter.label,
            _shown(port.link_layer, lambda layer: str(layer.value)),
            ", ".join(filter(None, state)),
            rate_of(port) if port.has_link else "",
            _shown(port.active_mtu),
            _shown(port.pkeys, lambda keys: " ".join(f"{key:#06x}" for key in keys[:8])),
            _shown(port.cable and port.cable.part),
        )


@_alike_folded
def _interfaces(host: Host) -> Iterator[Cells]:
    for each in host.interfaces:
        carrier = _shown(each.carrier, lambda up: "yes" if up else "no")
        yield each.name, _shown(each.mode), _shown(each.mtu), _shown(each.pkey, "{:#06x}".format), carrier


def _software(host: Host) -> Iterator[Cells]:
    system, kernel, stack = host.latest(Distribution), host.latest(Kernel), host.latest(VendorStack)
    versions = {_shown(build.version, dotted) for build in host.all(OpenMpiBuild)} - {""}
    yield (
        _shown(system and system.name),
        _shown(kernel and kernel.release),
        _shown(stack and stack.release),
        ", ".join(sorted(versions)),
    )


def _packages(host: Host) -> Iterator[Cells]:
    versions = {name: fact.value for listing in host.all(Packages) for name, fact in listing.versions.items()}
    yield (", ".join(f"{name} {version}" for name, version in sorted(versions.items())[:_MOST_ROWS]),)


def _managers(host: Host) -> Iterator[Cells]:
    for each in host.all(SubnetManager):
        yield f"{each.guid:#018x}", str(each.lid), str(each.priority), each.state.value.name.lower()


def switch_model(device_id: int | None) -> str:
    known = (chip.name for chip in switch_chips() if device_id in chip.ids)
    return next(known, f"device {device_id:#x}" if device_id else "")


def _switches(cluster: Cluster) -> Table:
    rows = ((each.name, (switch_model(each.device_id), _shown(each.firmware))) for each in cluster.fabric.switches)
    return _table("Switches", ("Switches", "Model", "Firmware"), rows)


def _stated(cluster: Cluster) -> Table:
    said = cluster.all_said(*_STATED)
    rows = ((label, (each.value,)) for kind, label in _STATED.items() for each in said if each.kind is kind)
    return _table("Stated in the description", ("What", "Value"), rows)


_HOST_TABLES: Sequence[tuple[str, str, Callable[[Host], Iterator[Cells]]]] = (
    ("Adapters", "Device, Model, Board id (PSID), Firmware, PCIe link", _adapters),
    ("Ports", "Port, Link layer, State, Rate, MTU, P_Keys, Cable", _ports),
    ("IPoIB", "Interface, Mode, MTU, P_Key, Carrier", _interfaces),
    ("Software", "Distribution, Kernel, Vendor stack, Open MPI", _software),
    ("Packages", "Versions", _packages),
    ("Subnet managers, as seen from nodes", "GUID, LID, Priority, State", _managers),
)
