"""Whole messages as programs print them, each with the cause that must come first."""

import pytest

from ibdoctor import diagnose_text
from ibdoctor.model.events import Event
from tests.jobs.outputs import completion, nccl, nccl_start, ucx
from tests.support import alarms, comes_first, diagnosis_of, faults, fires, silent

MEMLOCK = """\
--------------------------------------------------------------------------
The OpenFabrics (openib) BTL failed to initialize while trying to
allocate some locked memory.  This typically can indicate that the
memlock limits are set too low.  For most HPC installations, the
memlock limits should be set to "unlimited".  The failure occured
here:

  Local host:    cn14
  OMPI source:   btl_openib_component.c:1161
  Function:      ompi_free_list_init_ex_new()
  Device:        mlx4_0
  Memlock limit: {}
--------------------------------------------------------------------------
WARNING: There was an error initializing an OpenFabrics device.

  Local host:   cn14
  Local device: mlx4_0
"""
NO_DAEMON = "ORTE was unable to reliably start one or more daemons."

FAULTS = [
    ("verbs.memlock-limit", MEMLOCK.format(65536)),
    ("verbs.resources-exhausted", MEMLOCK.format("unlimited")),
    ("verbs.memlock-limit", nccl("g1", "Call to ibv_reg_mr failed with error Cannot allocate memory", level="WARN")),
    ("nccl.gpudirect-off", nccl("g1", "Call to ibv_reg_mr_iova2 failed with error Bad address", level="WARN")),
    ("verbs.provider-missing", "libibverbs: Warning: couldn't open config directory '/etc/libibverbs.d'.\nNo IB devices found"),
    ("verbs.library-missing", "ImportError: libibverbs.so.1: cannot open shared object file: No such file or directory"),
    ("driver.mixed-stacks", "ibv_devinfo: /lib64/libibverbs.so.1: version `IBVERBS_1.8' not found (required by ibv_devinfo)"),
    ("mpi.remote-path", f"bash: orted: command not found\n{NO_DAEMON}"),
    ("mpi.remote-path", f"bash: line 1: /opt/ompi/bin/prted: No such file or directory\n{NO_DAEMON}"),
    ("host.name-resolution", f"ssh: Could not resolve hostname cn2: Name or service not known\n{NO_DAEMON}"),
    ("mpi.launch-blocked", f"Host key verification failed.\n{NO_DAEMON}"),
    ("mpi.launch-blocked", NO_DAEMON),
    ("mpi.version-mismatch", f"[cn2:0991] [[6,0],1] ORTE_ERROR_LOG: Data unpack would read past end of buffer in file util/nidmap.c at line 351\n{NO_DAEMON}"),
    ("mpi.wrong-interface", "[cn1][[7,1],0][btl_tcp_endpoint.c:803:mca_btl_tcp_endpoint_complete_connect] connect() to 172.17.0.1 failed: No route to host (113)"),
    ("mpi.wrong-interface", "[cn1][[7,1],0][btl_tcp_endpoint.c:803:mca_btl_tcp_endpoint_complete_connect] connect() to 10.1.0.2 failed: No route to host (113)"),
    ("mpi.pmi-mismatch", "[cn1:2211] OPAL ERROR: Not initialized in file pmix3x_client.c at line 112"),
    ("mpi.pml-mismatch", "[cn3:100] [[9,1],4] selected pml ob1, but peer [[9,1],0] on cn1 selected pml ucx"),
    ("psm.unusable", "cn1.4412hfi_userinit: assign_context command failed: Device or resource busy"),
    ("ofi.wrong-provider", "cn1:rank0.a.out: Failed to modify UD QP to INIT on mlx5_0: Operation not permitted\nPSM3 can't open nic unit: 0 (err=23)"),
    ("ucx.version", ucx("cn1", "UCP API version is incompatible: required >= 1.15, actual 1.12.1", "WARN ")),
    ("verbs.retry-exceeded", " Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81"),
    ("mpi.launch-blocked", "Couldn't connect to 10.0.0.2:18515\nUnable to open file descriptor for socket connection"),
    ("verbs.receiver-not-ready", "Failed status RNR retry counter exceeded (13) for wr_id 2"),
    ("verbs.mtt-limit", "allow registering part of your physical memory.  This can cause MPI jobs to"),
    ("mpi.mixed-adapters", "The Open MPI receive queue configuration for the OpenFabrics devices\non two nodes are incompatible"),
    ("mpi.mxm-unsupported", "[1509.22] [cn1:77:0] ib_dev.c:695  MXM  WARN  There are no Mellanox cards detected."),
    ("mpi.pmi-mismatch", "Hello world from processor cn1, rank 0 out of 1 processors\nHello world from processor cn2, rank 0 out of 1 processors"),
    ("verbs.work-request-error", " Completion with error at client\n Failed status 10: wr_id 0 syndrom 0x88"),
    ("pci.acs-or-iommu", completion("g1", status=4, vendor=81)),
]  # fmt: skip

HARMLESS = [
    ("verbs.unused-provider", "libibverbs: Warning: couldn't load driver 'cxgb4': libcxgb4-rdmav2.so: cannot open shared object file"),
    ("verbs.cpu-frequency", "[1509.22] [cn1:77:0] sys.c:744  MXM  WARN  Conflicting CPU frequencies detected, using: 3101.00"),
    ("verbs.benign-event", nccl("g1", "NET/IB : mlx5_0:1 Got async event : GID table change", level="WARN")),
    ("mpi.unused-transport", "[cn1:77] mca_base_component_repository_open: unable to open mca_mtl_psm2: libpsm2.so.2: cannot open shared object file: No such file or directory (ignored)"),
    ("mpi.fork-warning", 'A process has executed an operation involving a call to the\n"fork()" system call to create a child process.'),
    ("mpi.shared-memory-copy", "[box:00021] Read -1, expected 8192, errno = 1"),
    ("mpi.hcoll-unavailable", "[cn1:77] Error: coll_hcoll_module.c:310 - mca_coll_hcoll_comm_query() Hcol library init failed"),
    ("ucx.unused-variable", ucx("cn1", "unused env variable: UCX_DIR (set UCX_WARN_UNUSED_ENV_VARS=n to suppress this warning)", "WARN ")),
    ("nccl.no-plugin", nccl("g1", "NET/Plugin : No plugin found (libnccl-net.so), using internal implementation")),
]  # fmt: skip


@pytest.mark.parametrize(("cause", "text"), FAULTS, ids=[cause for cause, _ in FAULTS])
@pytest.mark.parametrize("quoting", ["", "> > "])
def test_the_cause_comes_first(cause, text, quoting):
    comes_first(cause, "\n".join(quoting + line for line in text.split("\n")))


@pytest.mark.parametrize(("name", "text"), HARMLESS, ids=[name for name, _ in HARMLESS])
def test_a_harmless_line_is_explained_and_is_no_fault(name, text):
    fires(name, text)
    assert not faults(diagnosis_of(text))


def test_a_help_message_is_about_the_host_that_it_names():
    found = fires("verbs.memlock-limit", MEMLOCK.format(65536))
    assert found.hosts == ("cn14",)
    assert "65536" in found.summary


def test_an_unlimited_limit_is_not_blamed():
    silent("verbs.memlock-limit", MEMLOCK.format("unlimited"))


def test_the_default_prefix_warning_is_no_alarm():
    text = "default subnet GID prefix was detected on more than one of these"
    assert fires("subnet.default-prefix", text, confidence="possible")


@pytest.mark.parametrize(
    "text",
    [
        "Host key verification failed.",
        "ssh: connect to host backup port 22: Connection refused",
        "May  1 10:00:00 cn1 agent[71]: KeyError: 'disk'",
        "May  1 10:00:00 cn1 kernel: NVRM: Xid (PCI:0000:3b:00): 31, pid=71, Ch 00000008",
        "May  1 10:00:00 cn1 backup[71]: sync aborted: not found",
    ],
)
def test_lines_that_concern_no_job_raise_nothing(text):
    assert not faults(diagnosis_of(text))
    assert not alarms(diagnosis_of(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (completion("g1", "10.0.0.9"), {"peer_address": "10.0.0.9"}),
        (
            nccl("g1", "NET/IB: Got completion from peer 10.0.0.9<1> with status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0) vendor_err=129 localGid ::ffff:10.1.0.1 remoteGids::ffff:10.1.0.9 hca mlx5_2"),
            {"peer_gid": "::ffff:10.1.0.9", "device": "mlx5_2"},
        ),
        (
            "[cn1:77:0:77] ib_mlx5_log.c:171  Transport retry count exceeded on mlx5_0:1/IB (synd 0x15 vend 0x81 hw_synd 0/0)\n"
            "[cn1:77:0:77] ib_mlx5_log.c:171  DCI QP 0x1a wqe[0]: SEND s-e [rqpn 0x2b rlid 412] [va 0x7f len 9 lkey 0x1]",
            {"peer_lid": "412", "device": "mlx5_0", "port": "1"},
        ),
        (
            "[[4,1],0][btl_openib_component.c:3497:handle_wc] from cn1 to: cn7 error polling LP CQ with status RETRY EXCEEDED ERROR status number 12 for wr_id 1 opcode 0",
            {"peer": "cn7"},
        ),
    ],
)  # fmt: skip
def test_a_retry_error_keeps_its_peer(text, expected):
    (event,) = (each for _, each in diagnosis_of(text).cluster.all(Event) if each.signature.name == "retry")
    assert expected.items() <= event.values.items()


def test_a_healthy_run_gets_none_of_these_findings():
    run = nccl_start("g1"), "Hello world from processor g1, rank 0 out of 1 processors", "selected ucx best priority 51"
    diagnosis = diagnosis_of(*run)
    assert diagnosis.cluster.tools
    assert not diagnosis.findings


@pytest.mark.parametrize(("cause", "text"), FAULTS, ids=[cause for cause, _ in FAULTS])
def test_the_cause_is_found_in_a_long_log(cause, text):
    progress = "step 100 of 9000, residual 0.001\n" * 35_000
    assert faults(diagnose_text(f"{progress}{text}\n"))[:1] == [cause]


def test_a_benchmark_that_misses_its_server_says_nothing_of_infiniband():
    assert not alarms(diagnosis_of("Couldn't connect to cn2:18515"))
    fires("verbs.test-setup", "Couldn't connect to cn2:18515")
