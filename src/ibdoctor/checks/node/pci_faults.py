"""Adapters that are missing from the bus, or that the bus fails."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.logs.timeline import Timeline
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import value_of
from ibdoctor.model.host import Host
from ibdoctor.model.machine import Machine
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.pci import BusListing, PciDevice
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.system import BootOptions

ACS = "pci.acs-or-iommu"
_ADAPTERS_OF_A_GPU_SERVER = 8
_DEEPEST_PATH = 16
_STOP_A_PROBE = ("pci.resources", "adapter.firmware-fault", "adapter.firmware-outdated")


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


@each_host
def broken_functions(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    bus = Bus(host)
    for device in bus.functions:
        subject, values = host.subject(host.adapter(device.address)), {"pci_address": device.address}
        readings = (
            ("adapter.firmware-fault", device.in_recovery, "It is in flash recovery, with no working firmware."),
            ("adapter.firmware-fault", device.all_ones, "It reads as all ones: it has stopped answering on the bus."),
            ("pci.resources", device.unassigned, "The system gave one of its memory regions no address."),
        )
        for finding, fact, detail in readings:
            if value_of(fact):
                yield shows(finding, subject, detail, device.quote, fact, values=values)
        if errors := [error for each in (device, *bus.above(device)[:1]) for error in each.errors]:
            names = ", ".join(dict.fromkeys(error.value for error in errors))
            yield suggests(
                "pci.errors", subject, f"Its link has had uncorrectable errors: {names}.", *errors, values=values
            )


@each_host
def absent_adapter(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """Many hosts have no adapter by design."""
    listing, complaint = host.latest(BusListing), cluster.said(Complaint.NO_DEVICE)
    if listing is None or listing.adapters or host.adapters:
        return
    detail = "lspci shows no adapter."
    if complaint or host.events("no-devices"):
        yield suggests("pci.adapter-missing", host.subject(), detail, listing.quote, complaint and complaint.quote)
        yield rules_out("driver.module-missing", host.subject(), "there is no adapter for a driver to find")
    elif not host.latest(Machine):  # A scan takes every node; a person shows the one that should have an adapter.
        yield hints("pci.adapter-missing", host.subject(), detail, listing.quote)


@each_host
def one_short_of_a_set(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """GPU servers have an adapter for each of eight GPUs."""
    functions = [each for each in Bus(host).functions if each.description and not each.is_ethernet]
    if len(functions) == _ADAPTERS_OF_A_GPU_SERVER - 1 and (doubt := cluster.doubt):
        detail = f"lspci shows {len(functions)} InfiniBand adapters, where such servers have {len(functions) + 1}."
        yield hints("pci.adapter-missing", host.subject(), detail, functions[-1].quote, doubt)


@each_host
def logged_against_an_adapter(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    """The PCI core and the IOMMU name only an address, which counts if it is an adapter's."""
    events = host.events("bar-unassigned", "bus-error", "dma-fault")
    if not events:
        return
    failed = {each.values.get("device") for each in host.events("probe-failed")}
    adapters = {each.pci_address for each in host.adapters} | failed
    adapters |= {each.values.get("device") for each in host.events("adapter-seen", "pcie-limited")}
    path = adapters | {each.address for each in host.all(PciDevice)}
    for event in events:
        address, name = event.values.get("device"), event.signature.name
        if name == "bar-unassigned" and address in failed:
            yield _logged(host, event, "pci.resources", "The system found no room for the adapter's memory region.")
        elif name == "bar-unassigned" and address in adapters and not any(each.ports for each in host.adapters):
            # The kernel may place it on a second pass.
            yield hints("pci.resources", host.event_subject(event), "A memory region got no address.", event.quote)
        elif name == "bus-error" and address and address in path:
            yield _logged(host, event, "pci.errors", "The adapter's PCIe path had an uncorrected error.")
        elif name == "dma-fault" and address and address in adapters:
            yield _logged(host, event, ACS, "The IOMMU blocked the adapter's DMA.")
        elif name == "dma-fault" and not adapters - {""} and host.events("work-error", "retry"):
            yield hints(ACS, host.subject(), "The IOMMU blocked a device's DMA.", event.quote)


@each_host
def unexplained_probe_failures(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    failures = host.events("probe-failed")
    said = {each.signature.shows or each.signature.suggests for each in host.all(Event)} if failures else set()
    for event in failures if said.isdisjoint(_STOP_A_PROBE) else ():
        detail = f"The driver could not start the adapter (error -{event.values.get('status')})."
        yield from (hints(finding, host.event_subject(event), detail, event.quote) for finding in _STOP_A_PROBE)


def _logged(host: Host, event: Event, finding: str, detail: str) -> Observation:
    past = Timeline(host).ending(event, finding) is not None
    return shows(finding, host.event_subject(event), detail, event.quote, count=event.count, past=past)


@each_host
def redirected_transfers(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """ACS is on by default and harms only peer-to-peer traffic, so it counts only where jobs suffer."""
    about_gpus = cluster.doubt and cluster.said(Remark.GPU)
    complaint = cluster.said(Complaint.SLOW, Complaint.HANG, Complaint.JOB_FAILS) or about_gpus
    failures = host.events("work-error", "retry", "registration-failed")
    if not complaint and not failures:
        return
    bus = Bus(host)
    # At a root port it changes nothing: such traffic passes the root complex anyway.
    switches = [bridge for device in bus.functions for bridge in bus.above(device) if bridge.parent]
    grepped = [each for each in host.all(PciDevice) if each.is_bridge and not each.address]
    redirect = next((each.acs_redirects for each in (*switches, *grepped) if value_of(each.acs_redirects)), None)
    trouble = failures[0].quote if failures else complaint.quote if complaint else None
    stance = suggests if failures or host.events("gpudirect-used") else hints
    if redirect:
        yield stance(ACS, host.subject(), "A PCIe bridge sends peer-to-peer traffic up to the CPU.", redirect, trouble)
    boot = host.latest(BootOptions)
    if boot and {"intel_iommu=on", "amd_iommu=on"} & set(boot.options) and "iommu=pt" not in boot.options:
        yield hints(
            ACS, host.subject(), "The IOMMU translates every transfer: iommu=pt is not set.", boot.quote, trouble
        )


CHECKS = (
    broken_functions,
    absent_adapter,
    one_short_of_a_set,
    logged_against_an_adapter,
    unexplained_probe_failures,
    redirected_transfers,
)
