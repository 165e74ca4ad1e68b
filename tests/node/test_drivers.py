import pytest

from tests.node.outputs import ibstat, lspci, on
from tests.support import alarms, comes_first, diagnosis_of, faults, fires, silent

CX3 = "04:00.0 Network controller: Mellanox Technologies MT27500 Family [ConnectX-3]"
NOTHING = on("cn1", "ibstat") + on("cn1", "uname -r", "5.15.0-94-generic\n")
FAILED = "Loading HCA driver and Access Layer:                       [FAILED]"
MISSING = "driver.module-missing"


def test_an_adapter_with_no_device():
    comes_first(MISSING, lspci(), NOTHING, confidence="likely")
    silent(MISSING, lspci(), ibstat(part=4123))


def test_an_adapter_with_no_driver_bound():
    comes_first(MISSING, lspci(more="\tKernel modules: mlx5_core\n"))
    silent(MISSING, lspci(more="\tKernel driver in use: vfio-pci\n\tKernel modules: mlx5_core\n"), NOTHING)


@pytest.mark.parametrize(("search", "is_proof"), [("mlx", True), ("'mlx\\|ib_'", True), ("core", False)])
def test_a_search_proves_only_what_it_would_show(search, is_proof):
    loaded = on("cn1", f"lsmod | grep {search}", "mlx5_core   1626112  0\n")
    diagnosis = diagnosis_of(lspci(), loaded)
    assert (MISSING in alarms(diagnosis)) is is_proof


def test_the_missing_module_is_named():
    loaded = "ib_core   393216  2 mlx5_ib,ib_uverbs"
    assert "modprobe ib_ipoib" in comes_first(MISSING, ibstat(), loaded, 'Device "ib0" does not exist.').fix
    silent(MISSING, ibstat(), loaded)


def test_a_renamed_interface_is_no_missing_module():
    from_ip = "4: ibp94s0: <BROADCAST,MULTICAST> mtu 4092 qdisc noop state DOWN"
    comes_first("ipoib.not-configured", from_ip, 'Cannot find device "ib0"')


@pytest.mark.parametrize("release", ["MLNX_OFED_LINUX-5.4-3.1.0.0:", "I installed MLNX_OFED 23.10 on it."])
def test_a_release_that_dropped_the_adapter(release):
    comes_first("driver.unsupported-adapter", CX3, release, NOTHING)


def test_releases_that_still_drive_it():
    silent("driver.unsupported-adapter", CX3, "MLNX_OFED_LINUX-4.9-7.1.0.0:", NOTHING)
    silent("driver.unsupported-adapter", lspci(), "MLNX_OFED_LINUX-5.4-3.1.0.0:", NOTHING)
    silent("driver.unsupported-adapter", ibstat(name="mlx4_0", part=4099), "MLNX_OFED_LINUX-5.4-3.1.0.0:")


def test_secure_boot():
    comes_first("driver.unsigned", FAILED, "SecureBoot enabled")
    comes_first("driver.unsigned", FAILED, "Loading of unsigned module is rejected")
    silent("driver.unsigned", FAILED, "SecureBoot disabled")
    silent("driver.unsigned", ibstat(), "Loading of unsigned module is rejected")


def test_a_kernel_update_left_the_modules_behind():
    comes_first("driver.kernel-mismatch", "It broke after a kernel update.", FAILED, confidence="likely")


def test_other_drivers_troubles_are_not_ours():
    noise = (
        "nvidia: disagrees about version of symbol module_layout",
        "modprobe: FATAL: Module zfs not found in directory /lib/modules/6.8.0",
        "rmmod: ERROR: Module nvidia is in use by: nvidia_uvm",
        "nvme: probe of 0000:17:00.0 failed with error -110",
    )
    assert faults(diagnosis_of(ibstat(), *noise)) == []


def test_modules_of_two_stacks():
    core = "filename:       /lib/modules/5.15.0-94-generic/updates/dkms/ib_core.ko"
    nfs = "filename:       /lib/modules/5.15.0-94-generic/{}/rpcrdma.ko"
    comes_first("driver.mixed-stacks", core, nfs.format("kernel/net/sunrpc/xprtrdma"))
    silent("driver.mixed-stacks", core, nfs.format("updates/dkms"))


def test_a_later_start_clears_a_failed_one():
    assert faults(diagnosis_of(FAILED, FAILED.replace("FAILED", "  OK  "))) == []


def test_a_device_that_only_verbs_misses():
    comes_first("verbs.provider-missing", ibstat(), "No IB devices found", confidence="likely")


def test_a_reset_that_worked_is_past():
    lost = "mlx5_core 0000:5e:00.0: poll_health:825:(pid 0): Fatal error 1 detected"
    assert not fires("adapter.firmware-fault", lost).past
    assert fires("adapter.firmware-fault", lost, "mlx5_core 0000:5e:00.0: health recovery succeeded").past


def test_heat_precedes_the_fault_that_it_causes():
    lines = ("device's health compromised - reached miss count", "synd 0x10: High temperature")
    comes_first("adapter.overheated", *(f"mlx5_core 0000:5e:00.0: {line}" for line in lines))


def test_a_failed_probe_is_guessed_at_only_when_nothing_explains_it():
    probe = "mlx4_core: probe of 0000:04:00.0 failed with error -5"
    fires("pci.resources", probe, confidence="possible")
    assert faults(diagnosis_of("mlx4_core 0000:04:00.0: Failed to start FW, aborting", probe)) == [
        "adapter.firmware-fault"
    ]


def test_no_device_and_nothing_else():
    assert set(faults(diagnosis_of("The card is not detected.", NOTHING))[:2]) == {MISSING, "pci.adapter-missing"}
    assert faults(diagnosis_of(NOTHING)) == []


def test_a_warning_counts_only_in_the_stacks_own_source():
    warning = "WARNING: CPU: 3 PID: 91 at {}:343 f+0x5/0x60\nCall Trace:\n ipoib_remove_one+0x1a/0x90 [ib_ipoib]"
    fires("driver.bug", warning.format("drivers/infiniband/core/verbs.c"))
    silent("driver.bug", warning.format("net/sched/sch_generic.c"))
