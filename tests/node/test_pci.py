import pytest

from tests.node.outputs import GUID, bridge, ibstat, lspci, on, port
from tests.support import comes_first, diagnosis_of, faults, fires, silent

HDR, HDR100 = (ibstat(port(rate=rate), part=4123) for rate in (200, 100))
GEN3 = "8GT/s (downgraded), Width x16 (ok)"
LIMITED = "mlx5_core 0000:5e:00.0: 126.016 Gb/s available PCIe bandwidth, limited by 8.0 GT/s PCIe x16 link at 0000:5d:00.0 (capable of 252.048 Gb/s with 16.0 GT/s PCIe x16 link)"
SEEN = "mlx5_core 0000:5e:00.0: firmware version: 20.39.1002"


@pytest.mark.parametrize("path", [lspci(GEN3), LIMITED])
def test_a_slow_slot_matters_only_to_a_faster_port(path):
    comes_first("pci.link-degraded", HDR, path)
    silent("pci.link-degraded", HDR100, path)
    fires("pci.link-below-best", HDR100, path)


def test_socket_direct_runs_at_its_own_best():
    silent("pci.link-degraded", HDR, lspci(GEN3, best="8GT/s, Width x16"))


def test_line_coding_is_no_part_of_the_need():
    qdr = ibstat(port(rate=40), name="mlx4_0", part=4099)
    silent("pci.link-degraded", qdr, lspci("5GT/s, Width x8", "8GT/s, Width x8", chip="MT27500 Family [ConnectX-3]"))


def test_a_narrow_link_above_the_switch():
    path = bridge("5b:00.0", "5d", "16GT/s, Width x4") + bridge("5d:00.0", "5e")
    assert "x4" in comes_first("pci.link-degraded", HDR, path + lspci()).summary


def test_with_no_port_it_takes_a_complaint():
    comes_first("pci.link-degraded", "Bandwidth is poor.", lspci(GEN3), confidence="likely")
    fires("pci.link-degraded", lspci(GEN3), confidence="possible")


@pytest.mark.parametrize(
    "line",
    [
        "5e:00.0 Memory controller: Mellanox Technologies MT27500 Family [ConnectX-3 Flash Recovery]",
        "5e:00.0 0580: 15b3:020f",
        "5e:00.0 Infiniband controller: Mellanox Technologies MT28908 Family [ConnectX-6] (rev ff)",
    ],
)
def test_an_adapter_without_working_firmware(line):
    comes_first("adapter.firmware-fault", line, confidence="proven")


def test_only_the_functions_own_region_needs_an_address():
    region = "\tRegion 0: Memory at <unassigned> (64-bit, prefetchable)\n"
    head = lspci().partition("\n")[0]
    comes_first("pci.resources", f"{head}\n{region}")
    silent("pci.resources", lspci(more=region))


def test_an_unplaced_region_counts_when_the_driver_then_fails():
    unplaced = "pci 0000:5e:00.0: BAR 0: failed to assign [mem size 0x02000000 64bit pref]"
    comes_first(
        "pci.resources", unplaced, "mlx5_core: probe of 0000:5e:00.0 failed with error -19", confidence="proven"
    )
    silent("pci.resources", unplaced.replace("5e:", "17:"), SEEN)


def test_error_bits():
    fires("pci.errors", lspci(more="\t\tUESta:\tDLP- CmpltTO+ UnsupReq+\n"))
    silent("pci.errors", lspci(more="\t\tUESta:\tDLP- CmpltTO- UnsupReq+\n"))


def test_a_dma_fault_must_be_the_adapters():
    fault = "DMAR: [DMA Read] Request device [{}] fault addr 0x38000 [fault reason 0x06] PTE Read access is not set"
    comes_first("pci.acs-or-iommu", SEEN, fault.format("5e:00.0"))
    silent("pci.acs-or-iommu", SEEN, fault.format("00:02.0"))


def test_acs_counts_on_a_switch_when_jobs_suffer():
    switch = bridge("5b:00.0", "5d") + bridge("5d:00.0", "5e", redirect="+") + lspci()
    fires("pci.acs-or-iommu", "Training is slow.", switch)
    silent("pci.acs-or-iommu", switch)
    silent("pci.acs-or-iommu", "Training is slow.", bridge("5d:00.0", "5e", redirect="+") + lspci())


def test_an_empty_search_of_the_bus():
    search = on("cn1", "lspci | grep -i mellanox") + on("cn1", "uname -r", "5.14.0-427.el9.x86_64")
    comes_first("pci.adapter-missing", "The card is not detected.", search)
    fires("pci.adapter-missing", search, confidence="possible")
    silent("pci.adapter-missing", "The card is not detected.", on("cn1", "lspci | grep -i mellanox", lspci()))


def test_a_virtual_function_joins_its_rdma_device():
    line = "00:05.0 Infiniband controller: Mellanox Technologies MT28908 Family [ConnectX-6 Virtual Function]"
    diagnosis = diagnosis_of(ibstat(part=4124, guid=GUID), line)
    assert [(each.name, each.pci_address) for each in diagnosis.cluster.hosts[0].adapters] == [
        ("mlx5_0", "0000:00:05.0")
    ]
    assert faults(diagnosis) == []
