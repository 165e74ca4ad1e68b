"""Limits, device files, libraries, names and firewalls, in pastes and in scans."""

import pytest

from ibdoctor.model.machine import Machine
from tests.jobs.outputs import JOB_FAILS, ibstat, ompi_info, on, scanned
from tests.support import comes_first, diagnosis_of, faults, fires, silent

MEMLOCK, NAMES, BLOCKED = "verbs.memlock-limit", "host.name-resolution", "mpi.launch-blocked"
NO_DAEMON = "ORTE was unable to reliably start one or more daemons."
NO_PROVIDER = "libibverbs: Warning: no userspace device-specific driver found for /sys/class/infiniband_verbs/uverbs0"
SLURMD = "cat /proc/$(pidof slurmd)/limits"
NODES = ("cn1", "cn2", "cn3", "cn4")


def locked(size):
    return f"Max locked memory         {size}            {size}            bytes"


def test_the_daemons_limit_counts_and_the_shells_does_not():
    found = comes_first(
        MEMLOCK, on("cn1", "ulimit -l", "unlimited"), on("cn1", SLURMD, locked(65536)), confidence="proven"
    )
    assert "slurmd may lock only 64 KiB" in found.summary
    silent(MEMLOCK, JOB_FAILS, on("cn1", "ulimit -l", "8192"), on("cn1", SLURMD, locked("unlimited")))


def test_a_shells_limit_needs_a_failure_to_be_an_alarm():
    fires(MEMLOCK, "$ ulimit -l\n64", confidence="possible")
    comes_first(MEMLOCK, "$ ulimit -l\n64", "$ ib_write_bw\nCouldn't allocate MR", confidence="likely")
    silent(MEMLOCK, JOB_FAILS, "$ ulimit -l\nunlimited")


@pytest.mark.parametrize(
    ("listing", "check"),
    [
        ("ls: cannot access '/dev/infiniband': No such file or directory", fires),
        ("crw-rw-rw- 1 root root 10, 58 May  1 10:00 rdma_cm", fires),
        ("crw------- 1 root root 231, 192 May  1 10:00 uverbs0", fires),
        (
            "crw------- 1 root root 231, 0 May  1 10:00 umad0\ncrw-rw-rw- 1 root root 231, 192 May  1 10:00 uverbs0",
            silent,
        ),
    ],
)
def test_device_files(listing, check):
    check("verbs.device-access", "$ ls -l /dev/infiniband", listing)


def test_an_adapter_that_verbs_does_not_see():
    comes_first("verbs.provider-missing", "$ ibstat", ibstat(), "$ ibv_devinfo\nNo IB devices found")
    packages = "$ dpkg -l | grep verbs\nii  libibverbs1:amd64  39.0-1  amd64  Library for direct userspace use of RDMA"
    comes_first("verbs.provider-missing", packages, "$ ibv_devinfo\nNo IB devices found", confidence="likely")
    silent("verbs.provider-missing", packages)


@pytest.mark.parametrize(("path", "check"), [("not found", fires), ("/lib64/libibverbs.so.1 (0x00007f)", silent)])
def test_ldd(path, check):
    check("verbs.library-missing", f"$ ldd ./app\n\tlibibverbs.so.1 => {path}")


@pytest.mark.parametrize(
    "story",
    [
        "mpirun works from cn1 to cn2 but not the other way.",
        "The MPI job only works in one direction.",
    ],
)
def test_a_launch_that_works_one_way(story):
    comes_first(NAMES, story, confidence="possible")


def test_a_warning_that_working_nodes_share_ranks_below_the_failing_nodes_fault():
    twins = (
        "On the working node:",
        on("cn1", "ibv_devinfo", NO_PROVIDER),
        "On the failing node:",
        on("cn2", "ibv_devinfo", NO_PROVIDER),
    )
    comes_first("psm.unusable", *twins, on("cn2", "mpirun ./app", "PSM can't open /dev/ipath for reading and writing"))


@pytest.mark.parametrize(
    ("answer", "check"),
    [("", comes_first), ("10.9.9.9 cn1", comes_first), ("127.0.0.1 cn1", comes_first), ("10.0.0.1 cn1", silent)],
)
def test_getent_on_two_nodes(answer, check):
    check(NAMES, on("cn1", "getent hosts cn1", "10.0.0.1 cn1"), on("cn2", "getent hosts cn1", answer))


def hosts_file(host, *entries):
    return on(host, "cat /etc/hosts", "127.0.0.1 localhost", *entries)


def test_hosts_files():
    whole = "10.0.0.1 cn1", "10.0.0.2 cn2"
    assert comes_first(NAMES, NO_DAEMON, hosts_file("cn1", *whole), hosts_file("cn2", whole[1])).hosts == ("cn2",)
    comes_first(NAMES, NO_DAEMON, hosts_file("cn1", "127.0.1.1 cn1", *whole), confidence="likely")
    silent(NAMES, hosts_file("cn1", "127.0.1.1 cn1", whole[1]), hosts_file("cn2", *whole))
    silent(NAMES, JOB_FAILS, hosts_file("cn1", *whole), hosts_file("cn2", *whole))


def test_a_firewall_counts_only_beside_a_failed_connection():
    firewall = on("cn2", "firewall-cmd --state", "running")
    assert comes_first(BLOCKED, NO_DAEMON, firewall, confidence="likely").hosts == ("cn2",)
    silent(BLOCKED, firewall)


def scan(answer=lambda host, name: f"10.0.0.{name[-1]} {name}", slurmd="unlimited"):
    sections = {
        "ulimit -l": "8192",
        SLURMD: locked(slurmd),
        "ompi_info": ompi_info("4.1.2", "btl:tcp", "btl:openib", "pml:ob1"),
        "ucx_info -v": "# Library version: 1.12.1\n# Configured with: --without-verbs",
        "firewall-cmd --state": "running",
    }
    lookup = "getent hosts " + " ".join(NODES)
    return [
        scanned(host, sections | {lookup: "\n".join(filter(None, (answer(host, n) for n in NODES)))}) for host in NODES
    ]


@pytest.mark.parametrize(
    "answer",
    [
        lambda host, name: f"10.0.0.{name[-1]} {name}",
        lambda host, name: f"127.0.1.1 {name}" if name == host else f"10.0.0.{name[-1]} {name}",
        lambda host, name: "",
    ],
    ids=["plain", "debian", "ssh aliases"],
)
def test_a_scan_of_healthy_nodes_raises_nothing(answer):
    diagnosis = diagnosis_of(*scan(answer))
    assert any(diagnosis.cluster.all(Machine))
    assert not faults(diagnosis)


@pytest.mark.parametrize(("name", "wrong"), [("cn1", ""), ("cn1", "10.7.7.7 cn1"), ("cn3", "127.0.1.1 cn3")])
def test_a_scan_finds_the_node_that_resolves_otherwise(name, wrong):
    texts = scan(lambda host, asked: wrong if (host, asked) == ("cn3", name) else f"10.0.0.{asked[-1]} {asked}")
    assert comes_first(NAMES, *texts).hosts == ("cn3",)


def test_a_scan_finds_the_daemons_limit():
    comes_first(MEMLOCK, *scan(slurmd=8388608), confidence="proven")


@pytest.mark.parametrize(("average", "check"), [("26.10", fires), ("96.50", silent)])
def test_perftest_against_the_port_rate(average, check):
    table = f" #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n 65536 5000 97.00 {average} 0.18"
    check("pci.link-degraded", ibstat(), table)
