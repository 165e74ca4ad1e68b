"""Adapters that are missing from the bus, or that the bus fails."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.logs.timeline import Timeline
from ibdoctor.checks.node.pci_bus import Bus
from ibdoctor.checks.node.peer_to_peer import ACS
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import value_of
from ibdoctor.model.host import Host
from ibdoctor.model.machine import Machine
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.pci import BusListing, PciDevice
from ibdoctor.model.statements import Complaint, Remark

_ADAPTERS_OF_A_GPU_SERVER = 8
_STOP_A_PROBE = ("pci.resources", "adapter.firmware-fault", "adapter.firmware-outdated")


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
        stance = suggests if cluster.said(Remark.GPU) else hints
        yield stance("pci.adapter-missing", host.subject(), detail, functions[-1].quote, doubt)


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
        elif name == "dma-fault" and address and any(each and each[:-1] == address[:-1] for each in failed):
            detail = "The IOMMU blocked DMA from another function of the adapter that failed to start."
            yield suggests(ACS, host.subject(), detail, event.quote)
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


CHECKS = (broken_functions, absent_adapter, one_short_of_a_set, logged_against_an_adapter, unexplained_probe_failures)
