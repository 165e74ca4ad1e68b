"""An adapter on the bus that the RDMA stack does not offer, and the reason."""

import re
from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.pci_bus import Bus
from ibdoctor.checks.node.port_type import only_ethernet
from ibdoctor.knowledge.hardware import chip_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Proof, value_of
from ibdoctor.model.hardware import DeviceListing
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Complaint, Remark, Statement
from ibdoctor.model.system import LoadedModules

MISSING = "driver.module-missing"
_NEEDED_FOR = {
    "ib_umad": ("no-umad-port", "sm-bind"),
    "ib_uverbs": ("no-devices", "nccl-no-device", "openib-no-device"),
    "ib_ipoib": ("no-interface",),
    "rdma_ucm": ("no-rdma-cm",),
}


def has_rdma_device(host: Host) -> bool:
    return any(port.state for _, port in host.ports()) or any(each.names for each in host.all(DeviceListing))


def lacks_rdma_device(host: Host, cluster: Cluster) -> Proof:
    if has_rdma_device(host):
        return None
    complaint = cluster.said(Complaint.NO_DEVICE)
    listed = (each.quote for each in host.all(DeviceListing))
    logged = (each.quote for each in host.events("no-devices", "stack-failed", "sm-bind"))
    return next(iter((*listed, *logged)), complaint and complaint.quote)


@each_host
def adapter_without_device(host: Host, cluster: Cluster) -> Iterator[Observation]:
    absent = lacks_rdma_device(host, cluster)
    functions = [each for each in Bus(host).functions if not each.in_recovery and not each.all_ones]
    # A function that is bound to vfio belongs to a guest, and an Ethernet one may never be meant for RDMA.
    ours = [each for each in functions if not (each.driver and each.driver.value.startswith(("vfio", "pci-stub")))]
    wanted = [each for each in ours if not each.is_ethernet or cluster.said(*Complaint)]
    if host.events("probe-failed"):
        yield rules_out(MISSING, host.subject(), "the driver is loaded, and failed to start the adapter")
        return
    unbound = [each for each in wanted if value_of(each.driver) == ""]
    for device in unbound if not has_rdma_device(host) else ():
        yield suggests(
            MISSING,
            host.subject(),
            "No driver is bound to the adapter.",
            device.quote,
            device.driver,
            values=_module(host),
        )
    if absent and wanted and not unbound:
        listings = host.all(DeviceListing)
        # libibverbs also comes up empty for want of a provider or of /dev/infiniband.
        is_from_kernel = any(not each.through_verbs for each in listings)
        detail = "The adapter is on the bus, and there is no RDMA device for it."
        stance = suggests if is_from_kernel else hints
        yield stance(MISSING, host.subject(), detail, wanted[0].quote, absent, values=_module(host))
        yield rules_out("pci.adapter-missing", host.subject(), "lspci shows the adapter")


@each_host
def nothing_to_go_by(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """Something is said to be absent, and there is neither a bus listing nor a module list."""
    complaint = cluster.said(*Complaint)
    if not complaint or host.latest(LoadedModules) or host.events("probe-failed"):
        return
    empty = next((each for each in host.all(DeviceListing) if not each.names and not each.through_verbs), None)
    active = next((port.state for _, port in host.infiniband_ports() if port.is_active), None)
    if empty and not host.adapters:
        for finding in (MISSING, "pci.adapter-missing"):
            yield hints(finding, host.subject(), "The kernel has no RDMA device.", empty.quote, values=_module(host))
    elif active and not host.interfaces and (said := cluster.said(Complaint.NO_DEVICE)) and _names_ipoib(said):
        detail = "The port is active, and its interface is said to be missing."
        yield hints(MISSING, host.subject(), detail, active, said.quote, values={"module": "ib_ipoib"})


def _names_ipoib(said: Statement) -> bool:
    return bool(re.search(r"\bib\d|ipoib|interface", said.quote.text, re.IGNORECASE))


def _module(host: Host) -> dict[str, str]:
    drivers = (chip.driver for adapter in host.adapters if (chip := chip_of(adapter)))
    driver = next(drivers, "mlx5")
    return {"module": f"{driver}_ib" if driver.startswith("mlx") else driver if driver == "hfi1" else f"ib_{driver}"}


@each_host
def unloaded_modules(host: Host, cluster: Cluster) -> Iterator[Observation]:
    loaded = host.latest(LoadedModules)
    if loaded is None:
        return
    absent = lacks_rdma_device(host, cluster)
    needs: dict[str, Proof] = {
        name: next((each.quote for each in host.events(*events)), None) for name, events in _NEEDED_FOR.items()
    }
    is_wanted = cluster.said(*Complaint) or any(not each.is_ethernet for each in Bus(host).functions)
    for family in ("mlx4", "mlx5"):
        if f"{family}_core" in loaded.modules and not has_rdma_device(host) and is_wanted:
            needs[f"{family}_ib"] = absent or loaded.modules[f"{family}_core"]
    if has_rdma_device(host) and not host.interfaces and not only_ethernet(host):
        complaint = cluster.said(Complaint.NO_DEVICE, Complaint.UNREACHABLE)
        needs["ib_ipoib"] = needs["ib_ipoib"] or (complaint and complaint.quote)
    # The lowest layer comes last, and the others load only once it has found a device.
    missing = [(module, need) for module, need in needs.items() if need and loaded.lacks(module)]
    for module, need in missing[-1:] if not only_ethernet(host) or absent else ():
        yield shows(MISSING, host.subject(), f"{module} is not loaded.", loaded.quote, need, values={"module": module})
    is_driven = not {"mlx4_ib", "mlx5_ib"}.isdisjoint(loaded.modules)
    if not missing and is_driven and cluster.doubt and not only_ethernet(host):
        for module in [each for each in ("ib_uverbs", "ib_umad") if loaded.lacks(each)][:1]:
            missing = [(module, cluster.doubt)]
            yield hints(MISSING, host.subject(), f"{module} is not loaded.", loaded.quote, values={"module": module})
    has_stack = is_driven and "ib_uverbs" in loaded.modules
    if not missing and has_stack and not any(needs[name] and name not in loaded.modules for name in _NEEDED_FOR):
        yield rules_out(MISSING, host.subject(), "the driver and ib_uverbs are loaded")


@each_host
def missing_interface(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for event in host.events("no-interface")[:1]:
        name, subject = event.values["name"], host.subject()
        if others := [each for each in host.interfaces if each.name != name]:
            detail = f"There is no {name}; the host's IPoIB interface is called {others[0].name}."
            yield suggests(
                "ipoib.not-configured", host.interface_subject(others[0].name), detail, event.quote, others[0].quote
            )
        elif not host.interfaces and not only_ethernet(host):
            stance = suggests if has_rdma_device(host) else hints
            yield stance(
                MISSING,
                subject,
                f"There is no {name}, which ib_ipoib creates.",
                event.quote,
                values={"module": "ib_ipoib"},
            )


@each_host
def hidden_from_verbs(host: Host, cluster: Cluster) -> Iterator[Observation]:
    empty = next((each for each in host.all(DeviceListing) if each.through_verbs and not each.names), None)
    state = next((port.state for _, port in host.ports() if port.state), None)
    loaded = host.latest(LoadedModules)
    if empty and state and not (loaded and loaded.lacks("ib_uverbs")):
        finding = "verbs.device-access" if cluster.said(Remark.CONTAINER) else "verbs.provider-missing"
        yield suggests(
            finding, host.subject(), "The kernel has the device, and libibverbs lists none.", empty.quote, state
        )


CHECKS = (adapter_without_device, nothing_to_go_by, unloaded_modules, missing_interface, hidden_from_verbs)
