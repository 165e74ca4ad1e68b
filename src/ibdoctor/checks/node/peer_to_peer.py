"""ACS and IOMMU settings that stand between an adapter and a GPU."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.pci_bus import Bus
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import value_of
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, suggests
from ibdoctor.model.pci import PciDevice
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.system import BootOptions

ACS = "pci.acs-or-iommu"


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


CHECKS = (redirected_transfers,)
