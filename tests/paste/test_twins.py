"""Evidence from several tools, each beside a twin that differs in the one thing that matters."""

import pytest

from tests.jobs.outputs import JOB_FAILS, nccl, ucx
from tests.node.outputs import GUID, down, ibstat, ip, mlxlink, on, port
from tests.support import alarms, comes_first, diagnosis_of, faults, silent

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

STORY = "We put two new servers into the second rack last week and cabled them like the others.\n"
RETRY = "transport retry counter exceeded\n"
MASTER = "sminfo: sm lid 1 sm guid {:#x}, activity count 51 priority 8 state 3 SMINFO_MASTER\n"
COUNTS = "f2# grep . symbol*\nsymbol_error:0\nf2# grep . symbol*\nsymbol_error:{}"
WIDTHS = "b10: active_speed: 10.0 Gbps (4)\nb10: active_width: {}"
POLICY = "The guest's port stays down.\n0/port:11:22:33:44:77:66:77:91\n0/policy:{}"
ROUTES = "10.8.0.0/24 dev ib0 proto kernel scope link src 10.8.0.1\n10.{0}.0.0/24 dev ib1 proto kernel scope link src 10.{0}.0.2"
KEYS = "$ grep . /sys/class/infiniband/mlx5_0/ports/1/pkeys/*\n/sys/class/infiniband/mlx5_0/ports/1/pkeys/0:{}\n/sys/class/infiniband/mlx5_0/ports/1/pkeys/1:0x800b"
MEMBERS = "I cannot ping it.\nDefault=0x7fff, ipoib : ALL=full;\nlab=0x12, ipoib : 0x98039b03009c1a40{0}, 0x98039b03009c2b18{0};"
HCA = ("NCCL_IB_HCA set to {}mlx5_0,mlx5_1", "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB {}; OOB eth0:10.0.0.1<0>")
LANES = "mlx5_0 port 1 ==> eno1 (Up)\nmlx5_1 port 1 ==> ib0 (Up)\nUCX  INFO    ep_cfg[1]: tag(rc_mlx5/{}:1);"
MODULE_FILE = on("cn1", "ibstat") + on("cn1", "uname -r", "5.14.0-427.el9.x86_64\n") + on("cn1", "rpm -ql kmod-mlnx-ofa_kernel", "/lib/modules/{}.el9.x86_64/extra/mlx5_ib.ko")  # fmt: skip

PARAMETERS = (
    "# cat /sys/module/mlx4_core/parameters/log_num_mtt\n{}\n# cat /sys/module/mlx4_core/parameters/log_mtts_per_seg\n1"
)
SLOW_LINK = "The switch is an SX6036 here.\n" + on("cn1", "ibstat", ibstat(port(rate=40), name="mlx4_0", part=4099)).replace("Rate: 40", "Rate: 40 (FDR10)") + on("cn1", "mlxcables | grep Part", "Part number : {}")  # fmt: skip
UNEVEN = nccl("g1", "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB") + "\n" + nccl("g2", "NET/IB : Using [0]mlx5_0:1/IB") + "\n"  # fmt: skip
JOIN = (
    "It has had no carrier since.\nib0: multicast join failed for ff12:401b:ffff:0000:0000:0000:ffff:ffff, status -22\n"
)
TWO_PORTS = "hca_id: mthca0\nport: 1\nstate: PORT_ACTIVE (4)\nactive_mtu: 2048 (4)\nport: 2\nstate: PORT_DOWN (1)"
DMA_FAULT = (
    "DMAR: [DMA Read] Request device [{}] fault addr ffe80000\nmlx4_core: probe of 0000:03:00.0 failed with error -5"
)
NO_ENDPOINT = "fi_getinfo: -61\n$ fi_info\nprovider: {}\n    type: FI_EP_DGRAM"
UD_TIMEOUT = "ud_ep.c:278  Fatal: UD endpoint 0x1 to <no debug data>: unhandled timeout error\n"
NO_MEMORY = nccl("g1", "Call to ibv_create_cq failed with error Cannot allocate memory", level="WARN")


def rails(host, offset, *managers):
    guids = [GUID + offset + 0x100 * n for n in range(len(managers))]
    adapters = (ibstat(port(sm=sm, guid=guid + 1), name=f"mlx5_{n}", guid=guid) for n, (sm, guid) in enumerate(zip(managers, guids, strict=True)))  # fmt: skip
    return on(host, "ibstat", *adapters)


def functions(count):
    return STORY + "".join(f"1{n}:00.0 Infiniband controller: Mellanox Technologies MT2910\n" for n in range(count))


def with_board(text, board):
    return text.replace("\tNode GUID", f"\tSystem image GUID: {board:#018x}\n\tNode GUID")


def two_adapters(second_board):
    second = ibstat(down(guid=GUID + 0x101), name="mlx5_1", guid=GUID + 0x100)
    return "transport retry counter exceeded\n" + with_board(ibstat(), GUID) + with_board(second, second_board)


def kernel(release):
    return on("cn1", "ibstat") + on("cn1", "uname -r", f"{release}\n") + CX2


SCRAPE = 'node_infiniband_symbol_error_total{{device="mlx5_0",instance="cn7:9100",port="1"}} {}\n'
SECOND_DOWN = ibstat() + ibstat(down(guid=GUID + 0x101), name="mlx5_1", guid=GUID + 0x100)
CHILD = "ib0 UP <BROADCAST,MULTICAST,UP,LOWER_UP>\nib0.8a10@ib0 DOWN <NO-CARRIER,BROADCAST,MULTICAST,UP>\n"
SYSTOOL = STORY + '# systool -vm mlx4_core\n log_mtts_per_seg    = "1"\n log_num_mtt         = "{}"'
CHANGED_RULE = "-Default=0x7fff, ipoib, mtu={} : ALL=full;\n+Default=0x7fff, ipoib, mtu={} : ALL=full;\n"

RATE = "$ cat /sys/class/infiniband/mlx5_0/ports/1/rate\n{}"

TWINS = [
    ("link.width-degraded", RATE.format("50 Gb/sec (1X HDR)"), RATE.format("2.5 Gb/sec (1X SDR)")),
    ("link.errors", SCRAPE.format(3) + SCRAPE.format("1.2e+03"), SCRAPE.format(3) + SCRAPE.format(3)),
    ("link.down", f"The second port is down.\n{SECOND_DOWN}", f"The second port is down, it has never had a cable.\n{SECOND_DOWN}"),
    ("link.disabled", mlxlink("Disable", opcode=1), mlxlink("Disable", opcode=1024)),
    ("partition.not-member", on("cn1", "ip -br link", CHILD) + KEYS.format("0xffff"), on("cn1", "ip -br link", CHILD) + KEYS.format("0x8a10")),
    ("verbs.mtt-limit", SYSTOOL.format(20), SYSTOOL.format(24)),
    ("ipoib.group-mtu", CHANGED_RULE.format(4, 5) + JOIN + TWO_PORTS, CHANGED_RULE.format(5, 4) + JOIN + TWO_PORTS),
    ("ucx.no-verbs", "configure: UCT modules: < cuda cma >", "configure: UCT modules: < cuda ib rdmacm cma >\n" + ibstat()),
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
    ("subnet.split", RETRY + on("a1", "sminfo", MASTER.format(1)) + on("b1", "sminfo", MASTER.format(2)), RETRY + on("a1", "sminfo", MASTER.format(1)) + on("b1", "sminfo", MASTER.format(1))),
    ("subnet.duplicate-guid", STORY + on("a1", "ibstat", ibstat()) + on("b1", "ibstat", ibstat()), STORY + on("a1", "ibstat", ibstat()) + on("b1", "ibstat", ibstat(guid=GUID + 0x100))),
    ("link.errors", COUNTS.format(18733), COUNTS.format(0)),
    ("link.width-degraded", WIDTHS.format("1X (1)"), WIDTHS.format("4X (2)")),
    ("sm.missing", "# cat /sys/class/infiniband/*/ports/*/state\n2: INIT\n1: DOWN", "# cat /sys/class/infiniband/*/ports/*/state\n4: ACTIVE\n1: DOWN"),
    ("sm.missing", "port_state=PORT_INITIALIZE (2)\nport_phys_state=LINK_UP (5)", "port_state=PORT_ACTIVE (4)\nport_phys_state=LINK_UP (5)"),
    ("sm.missing", "$ ibstat | grep State | uniq -c\n  8 State: Initializing", "$ ibstat | grep State | uniq -c\n  8 State: Active"),
    ("link.vf-disabled", POLICY.format("Down"), POLICY.format("Follow")),
    ("verbs.mtt-limit", STORY + "log_mtts_per_seg:0\nlog_num_mtt:20", STORY + "log_mtts_per_seg:3\nlog_num_mtt:24"),
    ("adapter.overheated", "$ sudo mget_temp -d mlx5_0\n113", "$ sudo mget_temp -d mlx5_0\n62"),
    ("pci.acs-or-iommu", "The GPU job is slow.\n$ setpci -s 19:00.0 ECAP_ACS+6.w\n001d", "The GPU job is slow.\n$ setpci -s 19:00.0 ECAP_ACS+6.w\n0000"),
    ("pci.adapter-missing", functions(7), functions(8)),
    ("ipoib.arp-flux", STORY + ROUTES.format(8), STORY + ROUTES.format(9)),
    ("ipoib.connected-mode-unavailable", f"{STORY}They have ConnectX-5 cards.\npre-up echo connected > mode", f"{STORY}They have ConnectX-3 cards.\npre-up echo connected > mode"),
    ("partition.not-member", RETRY + KEYS.format("0x7fff"), RETRY + KEYS.format("0xffff")),
    ("partition.limited-member", MEMBERS.format(""), MEMBERS.format("=full")),
    ("nccl.wrong-adapter", nccl("g1", HCA[0].format(""), HCA[1].format("[2]mlx5_10:1/IB")), nccl("g1", HCA[0].format("="), HCA[1].format(""))),
    ("nccl.socket-fallback", STORY + "export NCCL_IB_DISABLE=1", STORY + "export NCCL_IB_DISABLE=0"),
    ("ucx.wrong-device", STORY + LANES.format("mlx5_0"), STORY + LANES.format("mlx5_1")),
    ("verbs.mtt-limit", STORY + PARAMETERS.format(20), STORY + PARAMETERS.format(0)),
    ("cable.too-slow", SLOW_LINK.format("MC2206130-002"), SLOW_LINK.format("MC2207130-002")),
    ("host.name-resolution", "With mpirun it completes when I start it on cn1. When I start it on cn2, it hangs.", "With mpirun it completes when I start it on cn1. When I start it on cn2, it completes too."),
    ("subnet.split", RETRY + rails("a1", 0, 1, 5) + rails("b1", 0x1000, 5, 1), RETRY + rails("a1", 0, 1, 5) + rails("b1", 0x1000, 1, 5)),
    ("link.down", STORY + UNEVEN + on("g2", "ibstat", ibstat(), ibstat(down(guid=GUID + 0x101), name="mlx5_1", guid=GUID + 0x100)), on("g2", "ibstat", ibstat(), ibstat(down(guid=GUID + 0x101), name="mlx5_1", guid=GUID + 0x100))),
    ("ipoib.group-mtu", JOIN + "Default=0x7fff, ipoib, mtu=5 : ALL=full;\n" + TWO_PORTS, JOIN + "Default=0x7fff, ipoib, mtu=4 : ALL=full;\n" + TWO_PORTS),
    ("ipoib.join-refused", JOIN, JOIN.replace("-22", "-5")),
    ("verbs.memlock-limit", NO_MEMORY, f"The container has --ulimit memlock=-1 set.\n{NO_MEMORY}"),
    ("pci.acs-or-iommu", DMA_FAULT.format("03:00.1"), DMA_FAULT.format("07:00.1")),
    ("ipoib.not-configured", NO_ENDPOINT.format("verbs"), NO_ENDPOINT.format("tcp")),
    ("ucx.wrong-device", UD_TIMEOUT + ibstat() + ibstat(port(layer="Ethernet"), name="mlx5_1", guid=GUID + 0x100), UD_TIMEOUT + ibstat()),
    ("driver.kernel-mismatch", MODULE_FILE.format("5.14.0-362"), MODULE_FILE.format("5.14.0-427")),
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


def test_a_state_that_any_program_might_print_is_no_port():
    assert not diagnosis_of("Base lid: none\n$ systemctl status x\nState: down").findings


def test_a_port_in_init_under_a_master_that_answers_is_not_proof_of_none():
    waiting = on("cn1", "ibstat", ibstat(port(state="Initializing", lid=88)))
    assert "sm.missing" in alarms(diagnosis_of(STORY, waiting))
    assert "sm.missing" not in alarms(diagnosis_of(STORY, waiting, on("cn2", "sminfo", MASTER.format(1))))


def test_text_before_a_neighbour_s_is_not_the_neighbour_s():
    rows = "mlx5_0 port 1 ==> enp1s0 (Down)", "On a neighbour:", "mlx5_0 port 1 ==> ib0 (Up)"
    assert len(diagnosis_of(*rows).cluster.hosts) == 2


def test_a_message_wrapped_after_its_host_s_prefix():
    wrapped = "[cn1:04417] [[20413,0],0] ORTE_ERROR_LOG: Data unpack would read past\nend of buffer in file x.c\n"
    comes_first("mpi.version-mismatch", wrapped + "and\nso\non\nand on")


def test_a_limit_of_the_firmware_is_not_the_locked_memory_limit():
    refused = "mlx5_core 0000:5e:00.0: CREATE_QP(0x500) op_mod(0x0) failed, status limits exceeded(0x8)"
    assert alarms(diagnosis_of(NO_MEMORY, refused)) == ["verbs.resources-exhausted"]


def test_rails_under_different_managers_are_suspected_only_beside_a_retry_error():
    assert faults(diagnosis_of(STORY, RETRY, rails("a1", 0, 1, 5)))[1] == "subnet.split"
    assert not faults(diagnosis_of(STORY, rails("a1", 0, 1, 5)))


def test_a_message_quoted_with_bars():
    comes_first(
        "mpi.pml-mismatch", "| [cn2:118] [[44,1],64] selected pml ob1, but peer\n| [[44,1],0] on cn1 selected pml ucx"
    )


def test_a_waiting_port_beside_a_master_that_answers_is_no_proof():
    waiting = on("cn1", "smpquery -D portinfo 0,1 17", "LinkState:......Initialize\nPhysLinkState:......LinkUp\n")
    assert "sm.missing" in alarms(diagnosis_of(STORY, waiting))
    assert "sm.missing" not in alarms(diagnosis_of(STORY, waiting, MASTER.format(GUID)))


def test_what_the_author_once_supposed_is_no_complaint():
    assert alarms(diagnosis_of("I opened this because our NFS over RDMA server is crashing.", ibstat()))
    assert not alarms(diagnosis_of("I opened this thinking our NFS over RDMA server was crashing.", ibstat()))
