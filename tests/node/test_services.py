"""Subnet managers, NFS, Lustre and crashes."""

import pytest

from tests.node.outputs import on
from tests.support import comes_first, diagnosis_of, faults, fires, silent

REBOOTS = "The server keeps rebooting."
OLD_KERNEL, NEW_KERNEL = (
    f"Linux fs1 {release} #1 SMP x86_64 GNU/Linux" for release in ("3.10.0-229.el7", "5.14.0-427.el9")
)
MOUNT = "fs1:/home on /home type nfs (rw,proto=rdma,port=20049)"


def manager(lid, state):
    return f"SMInfoRecord dump:\n\t\tLID.....{lid}\n\t\tGUID....0x0c42a10300b1000{lid}\n\t\tPriority..0\n\t\tSMState...{state}\n"


def trace(frame):
    return f"""
        BUG: kernel NULL pointer dereference, address: 0000000000000010
        Modules linked in: mlx5_ib ib_core xfs
        Call Trace:
         ? mlx5_eq_comp_int+0x10/0x90 [mlx5_core]
         {frame}
    """


def test_two_masters_in_one_answer():
    comes_first("sm.multiple-masters", manager(1, 3) + manager(2, 3))
    silent("sm.multiple-masters", manager(1, 3) + manager(2, 2))


def test_masters_of_separate_queries_may_be_separate_subnets():
    answer = "sminfo: sm lid {0} sm guid 0xc42a10300b1000{0}, activity count 5 priority 0 state 3 SMINFO_MASTER"
    silent("sm.multiple-masters", answer.format(1), answer.format(2))


@pytest.mark.parametrize(("lanes", "is_fault"), [("| 0| 1|", False), ("| 2| 1|", True), ("|15| 1|", True)])
def test_a_service_level_on_a_lane_that_sends_nothing(lanes, is_fault):
    table = "VL    : |0x0 |0x1 |0x2 |\nWEIGHT: |0x20|0x20|0x0 |\n"
    tables = f"# SL2VL table: Lid 7\nports: in  0, out  0: {lanes}\n# VLArbitration tables: Lid 7 port 1\n{table * 2}"
    assert ("sm.qos-mismatch" in faults(diagnosis_of(tables))) is is_fault


def test_a_routing_engine_that_worked_later():
    failed = "ucast_mgr_route: ftree: cannot build lid matrices"
    assert not fires("routing.fallback", failed, "minhop tables configured on all switches").past
    assert fires("routing.fallback", failed, "ftree tables configured on all switches").past


def test_only_sure_frames_convict():
    comes_first("host.crash-in-rdma", trace("ipoib_cm_tx_start+0x1a2/0x400 [ib_ipoib]"))
    assert not fires("host.crash-elsewhere", trace("xfs_buf_ioend+0x31/0x200 [xfs]")).is_alarm
    silent("host.crash-in-rdma", trace("xfs_buf_ioend+0x31/0x200 [xfs]"))


def test_the_boards_log():
    entry = "  1f | 03/02/2025 | 04:11:09 | Memory #0x53 | {} ECC | Asserted"
    comes_first("host.machine-check", REBOOTS, entry.format("Uncorrectable"), confidence="proven")
    silent("host.machine-check", entry.format("Correctable"))


def test_reboots_with_no_trace():
    fires("host.crash-unrecorded", REBOOTS, NEW_KERNEL)
    silent("host.crash-unrecorded", REBOOTS, trace("xfs_buf_ioend+0x31/0x200 [xfs]"))


def test_nfs_over_rdma_is_suspect_only_on_old_kernels():
    comes_first("nfs.rdma-unstable-kernel", REBOOTS, OLD_KERNEL, MOUNT, confidence="possible")
    comes_first("nfs.rdma-unstable-kernel", REBOOTS, "CentOS release 6.9 (Final)", MOUNT)
    silent("nfs.rdma-unstable-kernel", REBOOTS, NEW_KERNEL, MOUNT)
    silent("nfs.rdma-unstable-kernel", REBOOTS, OLD_KERNEL, MOUNT.replace("rdma", "tcp"))


def test_a_failed_mount_must_have_asked_for_rdma():
    error = "mount.nfs: an incorrect mount option was specified"
    comes_first("nfs.rdma-unavailable", on("cn1", "mount -o rdma,port=20049 fs1:/home /mnt", error))
    silent("nfs.rdma-unavailable", on("cn1", "mount -o vers=5 fs1:/home /mnt", error))


def test_a_server_that_cannot_listen():
    write = on("fs1", "echo rdma 20049 > /proc/fs/nfsd/portlist", "-bash: echo: write error: Protocol not supported")
    comes_first("nfs.rdma-unavailable", write)
    comes_first("driver.mixed-stacks", write, "rpcrdma: disagrees about version of symbol ib_create_cq")


def test_lnet():
    net = "- net type: o2ib\n  local NI(s):\n    - nid: 10.7.0.5@o2ib\n      status: {}"
    comes_first("lustre.lnet-down", net.format("down"))
    silent("lustre.lnet-down", net.format("up"))
    comes_first(
        "ipoib.not-configured",
        "LNetError: 91:0:(o2iblnd.c:2869:kiblnd_create_dev()) Can't query IPoIB interface ib0: it's down",
        "LNetError: 105-4: Error -100 starting up LNI o2ib",
    )
