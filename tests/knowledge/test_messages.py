"""Known messages where their neighbours change the meaning, and ordinary lines that must mean nothing."""

import pytest

from tests.support import alarms, comes_first, diagnosis_of, faults, finding, fires

MLX4, MLX5 = "[    8.102331] mlx4_core 0000:04:00.0: ", "[    9.402117] mlx5_core 0000:5e:00.0: "
OPENSM = "Mar 04 10:00:01 118202 [4D20A940] 0x02 -> "
NCCL = "gpu01:411:502 [0] NCCL INFO "

HEALTHY = [
    "pci 0000:5e:00.0: [15b3:101b] type 00 class 0x020700",
    "pci 0000:5e:00.0: BAR 0: assigned [mem 0x38bffe000000-0x38bfffffffff 64bit pref]",
    MLX5 + "firmware version: 20.39.1002",
    MLX5 + "252.048 Gb/s available PCIe bandwidth (16.0 GT/s PCIe x16 link)",
    MLX5 + "Port module event: module 0, Cable plugged",
    MLX5 + "mlx5_pcie_event:296:(pid 9): PCIe slot advertised sufficient power (75W).",
    MLX5 + "mlx5_pcie_event:292:(pid 9): PCIe slot power capability was not advertised.",
    MLX5 + "Rate limit: 127 rates are supported, range: 0Mbps to 97656Mbps",
    MLX5 + "E-Switch: Total vports 10, per vport: max uc(128) max mc(2048)",
    MLX5 + "MLX5E: StrdRq(0) RqSz(1024) StrdSz(256) RxCqeCmprss(0)",
    MLX5 + "mlx5_cmd_out_err:779:(pid 9): ACCESS_REG(0x805) op_mod(0x1) failed, status bad parameter(0x3)",
    MLX5 + "ibp94s0: renamed from ib0",
    "mlx4_core: Mellanox ConnectX core driver v4.0-0",
    MLX4 + "DMFS high rate steer mode is: disabled performance optimized steering",
    MLX4 + "PCIe link width is x8, device supports x8",
    MLX4 + "Old device ETS support detected",
    MLX4 + "Detected virtual function - running in slave mode",
    "<mlx4_ib> mlx4_ib_add: counter index 0 for port 1 allocated 0",
    "mlx_compat: loading out-of-tree module taints kernel.",
    "IPv6: ADDRCONF(NETDEV_UP): ib0: link is not ready",
    "IPv6: ADDRCONF(NETDEV_CHANGE): ib0: link becomes ready",
    "ib0: enabling connected mode will cause multicast packet drops",
    "RPC: Registered rdma transport module.",
    "Loading iSCSI transport class v2.0-870.",
    "scsi host9: ib_srp: new target: id_ext 0002c90300a47e30 ioc_guid 0002c90300a47e30 pkey ffff",
    'nvme nvme0: new ctrl: NQN "nqn.2020-01.example:pool", addr 10.1.0.4:4420',
    "LNet: Added LNI 10.1.0.9@o2ib [8/256/0/180]",
    "LNet: Using FastReg for registration",
    "Lustre: fs-OST0001-osc: Connection restored to 10.1.0.4@o2ib (at 10.1.0.4@o2ib)",
    "GHES: APEI firmware first mode is enabled by APEI bit and WHEA _OSC.",
    "systemd-networkd[644]: ibp1s0: Gained carrier",
    "systemd-networkd[644]: ibp1s0: Lost carrier",
    "NetworkManager[901]: <info> device (ib0): carrier: link connected",
    "NetworkManager[901]: <info> device (ib0): state change: unavailable -> disconnected (reason 'carrier-changed')",
    "openibd[1311]: Loading HCA driver and Access Layer: [  OK  ]",
    "PCI Device Check ....................... PASS",
    "Host Driver Initialization ............. PASS",
    "Port State of Port #1 on CA #0 (HCA)..... UP 4X EDR (InfiniBand)",
    "Error Counter Check on CA #0 (HCA)...... PASS",
    "Unloading MST PCI module (unused) - Success",
    "VERBS RDMA library libibverbs.so (version >= 1.1) loaded and initialized.",
    "VERBS RDMA started.",
    "cma_event type RDMA_CM_EVENT_ESTABLISHED cma_id 0x55d0 (parent)",
    OPENSM + "Entering DISCOVERING state",
    OPENSM + "Entering MASTER state",
    OPENSM + "osm_vendor_bind: Mgmt class 0x81 binding to port GUID 0x2c90300a47e31",
    OPENSM + "Fabric topology has been identified as FatTree",
    OPENSM + "osm_ucast_mgr_process: ftree tables configured on all switches",
    OPENSM + "osm_ucast_mgr_process: minhop tables configured on all switches",
    OPENSM + "log_notice: Reporting Generic Notice type:3 num:66 (New mcast group created) from LID:1",
    OPENSM + "SUBNET UP",
    NCCL + "Bootstrap : Using eno1:10.0.0.1<0>",
    NCCL + "NET/Plugin: No plugin found (libnccl-net.so), using internal implementation",
    NCCL + "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eno1:10.0.0.1<0>",
    NCCL + "Using network IB",
    NCCL + "Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/0/GDRDMA",
    NCCL + "Call to ibv_set_ece failed with error Operation not supported errno 95",
    NCCL + "Connected all rings",
    "[0] MPI startup(): libfabric provider: mlx",
    "[0] MPI startup(): libfabric version: 1.13.2rc1-impi",
    "[cn01:4021] select: component ucx selected",
    "[cn01:4021] btl: tcp: attempting to connect() to address 10.1.0.2 on port 1024",
    "[1650377012.481920] [cn01:4021:0] ib_md.c:400 UCX  DEBUG ibv_reg_mr(pd=0x55d0 addr=0x7f2a len=4096) took 0.1 ms",
    "Successfully initialized the transport: IBGDA. It will be used for device-side APIs over IB.",
]


@pytest.mark.parametrize("line", HEALTHY)
def test_an_ordinary_line_raises_no_fault(line):
    assert faults(diagnosis_of(line)) == []


def test_a_healthy_log_raises_no_fault():
    assert faults(diagnosis_of(*HEALTHY)) == []


def test_a_module_over_the_power_budget_is_a_matter_of_power():
    event = MLX5 + "Port module event[error]: module 0, Cable error, Power budget exceeded"
    assert alarms(diagnosis_of(event)) == ["pci.power"]


def test_firmware_too_old_to_query_has_not_failed():
    refused = MLX4 + "QUERY_FW command failed, aborting."
    too_old = MLX4 + "Installed FW has unsupported command interface revision 1."
    assert faults(diagnosis_of(too_old, refused)) == ["adapter.firmware-outdated"]
    comes_first("adapter.firmware-fault", refused)


def test_openibd_failing_does_not_say_why():
    diagnosis = diagnosis_of("Loading HCA driver and Access Layer: [FAILED]")
    assert "driver.kernel-mismatch" in faults(diagnosis)
    assert alarms(diagnosis) == []


def carrier_losses(interface):
    return [f"Mar 11 14:0{minute}:51 cn01 systemd-networkd[644]: {interface}: Lost carrier" for minute in range(4)]


def test_repeated_carrier_losses_count_only_on_ipoib():
    fires("link.flapping", *carrier_losses("ibp1s0"), confidence="likely")
    assert faults(diagnosis_of(*carrier_losses("eno1"))) == []


def platform_record(severity, vendor):
    lines = (
        f"event severity: {severity}",
        f"Error 0, type: {severity}",
        "section_type: PCIe error",
        "port_type: 0, PCIe end point",
        "device_id: 0000:a1:00.0",
        f"vendor_id: {vendor}, device_id: 0x101b",
    )
    return "\n".join("[9021.402122] {4}[Hardware Error]: " + line for line in lines)


@pytest.mark.parametrize(
    ("severity", "vendor", "repeats", "expected"),
    [
        ("corrected", "0x15b3", 1, []),
        ("corrected", "0x15b3", 10, ["pci.errors"]),
        ("corrected", "0x8086", 10, []),
        ("fatal", "0x15b3", 1, ["pci.errors"]),
        ("fatal", "0x8086", 1, ["host.machine-check"]),
    ],
)
def test_a_platform_error_record_counts_against_the_device_that_it_names(severity, vendor, repeats, expected):
    assert alarms(diagnosis_of(*[platform_record(severity, vendor)] * repeats)) == expected


@pytest.mark.parametrize(
    ("event", "cause"),
    [("LID_CHANGE", "sm.multiple-masters"), ("PORT_ERR", "link.flapping"), ("DEVICE_FATAL", "adapter.firmware-fault")],
)
def test_an_asynchronous_event_is_told_by_its_kind(event, cause):
    comes_first(
        cause,
        "The OpenFabrics stack has reported a network error event.  Open MPI",
        "will try to continue, but your job may end up failing.",
        "  Local host:        cn22",
        "  MPI process PID:   5518",
        f"  Error number:      11 (IBV_EVENT_{event})",
    )


def test_a_fragment_of_a_help_text_counts_only_without_its_opening():
    opening = "allow registering part of your physical memory.\n  Local host: cn22"
    fragment = "  Registerable memory:     32768 MiB"
    fires("verbs.mtt-limit", fragment, confidence="likely")
    assert len(finding(diagnosis_of(opening, fragment), "verbs.mtt-limit").instances) == 1
