"""Evidence from several tools, each beside a twin that differs in the one thing that matters."""

import pytest

from tests.jobs.outputs import JOB_FAILS, nccl, ucx
from tests.node.outputs import GUID, down, ibstat, ip, mlxlink, on, port
from tests.support import alarms, comes_first, diagnosis_of, silent

PING = "From 10.7.0.5 icmp_seq=1 Destination Host Unreachable"
NO_ROUTE = "[cn2][[7,1],0][btl_tcp_endpoint.c:803:mca_btl_tcp_endpoint_complete_connect]\nconnect() to 10.7.0.5 failed: No route to host (113)"
OOPS = "Unable to handle kernel NULL pointer dereference at virtual address 10\nInternal error: Oops: 96000004 [#1] SMP\npc : {}"
RESOURCES = "# UCP context\n#   resource 0  :  md 0  dev 0  flags -- self/memory\n#   resource 1  :  md 1  dev 1  flags -- tcp/ib0\n"
CX2 = "05:00.0 InfiniBand: Mellanox Technologies MT26428 [ConnectX VPI PCIe 2.0 5GT/s - IB QDR / 10GigE] [15b3:673c]\n"
DEVICES = on("cn1", "ls /sys/class/infiniband", "mlx5_0  mlx5_1\n")
BUS = "".join(f"ci-job: 00:0{n}.0 Host bridge: Intel Corporation 440BX\n" for n in range(6))
OLD_FIRMWARE = "mlx4_en 0000:0d:00.0: LSO not supported, please upgrade to later FW version to enable LSO\n"
PLUGIN, NO_PLUGIN = "Plugin Path : /opt/lib/libnccl-net.so", "NET/Plugin: Could not find: libnccl-net.so."
LOADED = "$ lsmod\nib_core 409600 {}\nib_uverbs 163840 1 mlx5_ib\nmlx5_ib 380928 0\nrdma_create_event_channel: No such device"
OSU = "# OSU MPI {} Test v7.3\n# Size  Value\n{}"


def with_board(text, board):
    return text.replace("\tNode GUID", f"\tSystem image GUID: {board:#018x}\n\tNode GUID")


def two_adapters(second_board):
    second = ibstat(down(guid=GUID + 0x101), name="mlx5_1", guid=GUID + 0x100)
    return "transport retry counter exceeded\n" + with_board(ibstat(), GUID) + with_board(second, second_board)


def kernel(release):
    return on("cn1", "ibstat") + on("cn1", "uname -r", f"{release}\n") + CX2


TWINS = [
    ("host.crash-in-rdma", OOPS.format("mthca_poll_cq+0x4f0/0x9a0 [ib_mthca]"), OOPS.format("ext4_evict_inode+0x60/0x5b0")),
    ("ipoib.group-rate", f"{PING}\n{ibstat(port(rate=2.5))}", f"{PING}\n{ibstat()}"),
    ("mpi.wrong-interface", f"{NO_ROUTE}\n{on('cn1', 'ip a', ip(flags='NO-CARRIER,UP'))}", on("cn1", "ip a", ip(flags="NO-CARRIER,UP"))),
    ("ucx.no-verbs", RESOURCES, RESOURCES + "#   resource 2  :  md 2  dev 2  flags -- rc_verbs/mlx5_0:1"),
    ("ucx.version", "# UCT version=1.5.1\nOFI fi_open domain failed", "# UCT version=1.14.0\nOFI fi_open domain failed"),
    ("mpi.no-ib-transport", "libmpi.so.40 => /opt/libmpi.so.40\nlibucp.so.0 => not found", "libucp.so.0 => /lib64/libucp.so.0"),
    ("verbs.device-access", DEVICES + on("cn1", "ls /dev/infiniband", "rdma_cm  uverbs0"), DEVICES + on("cn1", "ls /dev/infiniband", "uverbs0  uverbs1")),
    ("pci.adapter-missing", f"ci-job: + lspci\n{BUS}", f"ci-job: + lspci\n{BUS}ci-job: {CX2}"),
    ("adapter.firmware-outdated", OLD_FIRMWARE + on("cn1", "ibstat") + on("cn1", "true"), OLD_FIRMWARE + ibstat()),
    ("driver.unsupported-adapter", "The card is a ConnectX-3.\n-E- Unsupported device", "The card is a ConnectX-7.\n-E- Unsupported device"),
    ("tools.outdated", "The card is a ConnectX-7.\n-E- Unsupported device", "The card is a ConnectX-3.\n-E- Unsupported device"),
    ("driver.unsupported-adapter", kernel("4.18.0-477.10.1.el8_8.x86_64"), kernel("3.10.0-1160.el7.x86_64")),
    ("driver.module-missing", LOADED.format("2 ib_uverbs,mlx5_ib"), LOADED.format("3 ib_uverbs,mlx5_ib,rdma_ucm")),
    ("nccl.gpudirect-off", "cuMemAlloc() of a 65536 bytes GPU buffer\nCouldn't allocate MR", "cuMemAlloc() of a 65536 bytes GPU buffer"),
    ("nccl.plugin-mismatch", f"{JOB_FAILS}\n{nccl('g1', PLUGIN)}\n{nccl('g2', NO_PLUGIN)}", f"{JOB_FAILS}\n{nccl('g1', NO_PLUGIN)}\n{nccl('g2', NO_PLUGIN)}"),
    ("nccl.wrong-interface", f"{JOB_FAILS}\n{nccl('g1', 'Bootstrap : Using ib0:fe80::1%ib0<0>')}", nccl("g1", "Bootstrap : Using ib0:fe80::1%ib0<0>")),
    ("mpi.tcp-fallback", OSU.format("Latency", "1  47.92"), OSU.format("Latency", "1  1.21")),
    ("mpi.tcp-fallback", OSU.format("Bandwidth", "1048576  117.41"), OSU.format("Bandwidth", "1048576  12017.41")),
    ("link.down", two_adapters(GUID + 0x100), two_adapters(GUID)),
    ("link.vf-no-guid", ibstat(port(state="Initializing", lid=0, sm=4), part=4126, guid=0), ibstat(part=4126)),
    ("driver.mixed-stacks", ucx("cn1", "ibv_exp_query_device(mlx5_0) returned 38: Function not implemented"), ucx("cn1", "ibv_exp_query_device(mlx5_0) returned 12")),
]  # fmt: skip


@pytest.mark.parametrize(("name", "faulty", "healthy"), TWINS, ids=[each[0] for each in TWINS])
def test_the_fault_comes_first_and_its_twin_is_silent(name, faulty, healthy):
    comes_first(name, faulty)
    silent(name, healthy)


def test_a_virtual_port_on_a_linked_cable_is_not_a_dead_link():
    second = ibstat(down(physical="LinkUp", guid=GUID + 0x101), name="mlx5_1", guid=GUID + 0x100)
    assert alarms(diagnosis_of("The second port stays down.", ibstat(), second)) == ["sm.virtualization-off"]


def test_a_virtual_function_that_knows_its_manager_does_not_lack_one():
    silent("sm.missing", ibstat(port(state="Initializing", lid=0, sm=4), part=4126))


def test_a_provider_that_found_no_memory_is_not_missing():
    no_driver = "libibverbs: Warning: no userspace device-specific driver found for uverbs0"
    no_memory = "libibverbs: Warning: couldn't load driver 'mlx4': failed to map segment: Cannot allocate memory"
    silent("verbs.provider-missing", no_memory, no_driver)


def test_mlxlink_names_an_ethernet_state_on_infiniband_ports_too():
    polling = mlxlink("Polling").replace(": N/A", ": ETH_AN_FSM_ENABLE", 1)
    silent("adapter.wrong-port-type", "It is cabled to our InfiniBand switch.", polling)
