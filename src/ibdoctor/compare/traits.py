"""Lists what a host can be compared on."""

import math
from collections.abc import Iterator
from typing import Any

from ibdoctor.model.evidence import Fact, value_of
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.host import Host
from ibdoctor.model.jobs import Firewall, Setting, UcxBuild
from ibdoctor.model.machine import Machine
from ibdoctor.model.mpi import OpenMpiBuild, dotted
from ibdoctor.model.pci import PciDevice
from ibdoctor.model.peers import Aspect, LooseValues, Trait
from ibdoctor.model.rates import Speed
from ibdoctor.model.subjects import Place
from ibdoctor.model.subnet import Interface
from ibdoctor.model.system import (
    BootOptions,
    Distribution,
    Kernel,
    LoadedModules,
    MemlockLimit,
    NameLookup,
    Packages,
    VendorStack,
)

# Others, such as rpcrdma, load on first use, so their absence says nothing.
_MODULES = ("mlx5_ib", "mlx4_ib", "ib_qib", "ib_uverbs", "ib_umad", "ib_ipoib", "rdma_ucm", "nvidia_peermem")
_PACKAGE_WORDS = ("verbs", "rdma", "libmlx", "infini", "psm", "ucx", "libfabric", "openmpi", "mlnx-ofa", "nccl")


def traits_of(host: Host) -> Iterator[Trait]:
    links = {device.address: device.link for device in host.all(PciDevice) if device.link}
    for adapter in host.adapters:
        place, board = Place(host.name, adapter.label), board_of(adapter)
        yield Trait(Aspect.ADAPTER, adapter.label, board or "present", adapter.quote, place)
        if board and (firmware := adapter.firmware):
            yield Trait(Aspect.FIRMWARE, adapter.label, firmware.value, firmware.quote, place, scope=board)
        if link := links.get(adapter.pci_address or adapter.name):
            yield Trait(Aspect.PCIE, adapter.label, str(link.value), link.quote, place, link.value.capacity, board)
        for port in adapter.ports:
            yield from _of_port(port, Place(host.name, adapter.label, port.number), board)
    for interface in host.interfaces:
        yield from _of_interface(interface, Place(host.name, interface.device, interface.port, interface.name))
    yield from _of_unnamed_parts(host)
    yield from _versions(host)
    yield from _set_up(host)


def chip_of(adapter: Adapter) -> str:
    """The best that is known of the adapter's generation."""
    return f"device {adapter.part_id.value:#06x}" if adapter.part_id else adapter.name.rstrip("0123456789_")


def board_of(adapter: Adapter) -> str:
    return value_of(adapter.board_id) or chip_of(adapter)


def _of_port(port: Port, place: Place, board: str) -> Iterator[Trait]:
    part = f"{place.device}/{place.port}".lstrip("/")

    def trait(aspect: Aspect, fact: Fact[Any], value: str, amount: float | None = None) -> Trait:
        return Trait(aspect, part, value, fact.quote, place, amount, "" if aspect is Aspect.KEYS else board)

    if port.link_layer:
        yield trait(Aspect.LINK_LAYER, port.link_layer, port.link_layer.value.value)
    said = port.state or port.physical
    # A port with no link shows SDR too.
    if port.is_ethernet or (not said and value_of(port.speed) is Speed.SDR):
        return
    if said:
        yield trait(Aspect.LINK, said, "up" if port.has_link else "down", port.has_link)
        if not port.has_link:
            return
    if port.state:
        yield trait(Aspect.STATE, port.state, port.state.value.name.capitalize())
    if port.speed and port.lanes:
        yield trait(Aspect.SPEED, port.speed, port.speed.value.name, port.speed.value)
        yield trait(Aspect.WIDTH, port.lanes, f"{port.lanes.value}X", port.lanes.value)
    elif port.rate:
        yield trait(Aspect.RATE, port.rate, f"{port.rate.value:g} Gb/s", port.rate.value)
    if port.cable and port.cable.part:
        yield trait(Aspect.CABLE, port.cable.part, port.cable.part.value)
    # Until a subnet manager has set the port up, these are only the adapter's defaults.
    mtu, keys = (port.active_mtu, port.pkeys) if port.is_active or not port.state else (None, None)
    if mtu:
        yield trait(Aspect.PORT_MTU, mtu, str(mtu.value), mtu.value)
    if keys:
        yield trait(Aspect.KEYS, keys, " ".join(f"{key:#06x}" for key in sorted(keys.value)))


def _of_interface(interface: Interface, place: Place) -> Iterator[Trait]:
    name, enabled, addresses = interface.name, interface.enabled, interface.addresses
    if enabled:
        state = "down" if not enabled.value else "up with no address" if addresses and not addresses.value else "up"
        yield Trait(Aspect.IPOIB, name, state, enabled.quote, place, state == "up")
    elif carrier := interface.carrier:
        yield Trait(Aspect.CARRIER, name, "up" if carrier.value else "down", carrier.quote, place, carrier.value)
    if value_of(enabled) is False:
        return
    network = str(addresses.value[0].network) if addresses and addresses.value else ""
    for aspect, fact in ((Aspect.MODE, interface.mode), (Aspect.MTU, interface.mtu)):
        if fact:
            yield Trait(aspect, name, str(fact.value), fact.quote, place, scope=network)


def _of_unnamed_parts(host: Host) -> Iterator[Trait]:
    place = Place(host.name)
    for device in () if host.adapters else host.all(PciDevice):
        if (link := device.link) and not device.is_bridge:
            yield Trait(Aspect.PCIE, device.address, str(link.value), link.quote, place, link.value.capacity)
    for loose in host.all(LooseValues):
        if loose.firmware:
            versions = " and ".join(sorted({each.value for each in loose.firmware}))
            yield Trait(Aspect.FIRMWARE, "", versions, loose.firmware[0].quote, place, scope="adapter")
        # The fastest port is compared with the peers' fastest, and so on, so it is no matter which has the cable.
        for rank, rate in enumerate(sorted(loose.rates, key=lambda each: each.value)):
            scope = f"{rank} of {len(loose.rates)}"
            yield Trait(Aspect.RATE, "", f"{rate.value:g} Gb/s", rate.quote, place, rate.value, scope)


def _versions(host: Host) -> Iterator[Trait]:
    versions: dict[Aspect, list[Fact[Any] | None]] = {
        Aspect.KERNEL: [each.release for each in host.all(Kernel)],
        Aspect.DRIVER: [each.driver_version for each in host.all(Machine)],
        Aspect.STACK: [each.release for each in host.all(VendorStack)],
        Aspect.DISTRIBUTION: [each.name for each in host.all(Distribution)],
        Aspect.MPI: [each.version for each in host.all(OpenMpiBuild)],
        Aspect.UCX: [each.version for each in host.all(UcxBuild)],
    }
    for aspect, facts in versions.items():
        # The first is the running one; a log or a crash record that follows may tell of an earlier boot.
        if fact := next(filter(None, facts), None):
            value = fact.value if isinstance(fact.value, str) else dotted(fact.value)
            yield Trait(aspect, "", value, fact.quote, Place(host.name))


def _set_up(host: Host) -> Iterator[Trait]:
    place = Place(host.name)
    if (loaded := host.latest(LoadedModules)) and loaded.searched == "":
        for module in _MODULES:
            line = loaded.modules.get(module)
            yield Trait(
                Aspect.MODULE, module, "loaded" if line else "not loaded", line or loaded.quote, place, bool(line)
            )
    for process, size in {each.process: each.size for each in host.all(MemlockLimit)}.items():
        value = "unlimited" if size.value == math.inf else f"{size.value / 1024:,.0f} KiB"
        yield Trait(
            Aspect.MEMLOCK, "shell" if process == "collector" else process, value, size.quote, place, size.value
        )
    if boot := host.latest(BootOptions):
        options = sorted(each for each in boot.options if "iommu" in each or each.startswith("pci"))
        yield Trait(Aspect.BOOT_OPTIONS, "", " ".join(options) or "none", boot.quote, place)
    if blocks := max((each.blocks_inbound for each in host.all(Firewall)), key=lambda each: each.value, default=None):
        yield Trait(Aspect.FIREWALL, "", "closed" if blocks.value else "open", blocks.quote, place)
    for name, version in {name: each for all_ in host.all(Packages) for name, each in all_.versions.items()}.items():
        if any(word in name for word in _PACKAGE_WORDS):
            yield Trait(Aspect.PACKAGE, name, version.value, version.quote, place)
    for name, setting in {each.name: each.value for each in host.all(Setting)}.items():
        yield Trait(Aspect.SETTING, name, setting.value, setting.quote, place)
    for lookup in host.all(NameLookup):
        if lookup.name.partition(".")[0] != host.name.partition(".")[0]:
            yield Trait(Aspect.ADDRESS, lookup.name, " ".join(sorted(lookup.addresses)) or "none", lookup.quote, place)
