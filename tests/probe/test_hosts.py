"""The command itself, on sixteen hosts with real ssh, ping, nftables and Open MPI."""

import json
import os
import signal
import subprocess
import sysconfig
import time

import pytest

from tests.lab import namespaces
from tests.lab.debian import unpack
from tests.support import IBDOCTOR

pytestmark = pytest.mark.lab
MPIRUN = "mpirun --allow-run-as-root --mca mpi_yield_when_idle 1 --bind-to none -np 2 -host {hosts}"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    mpi = unpack("openmpi-bin", "libopenmpi-dev", "gcc")
    folder, libraries = tmp_path_factory.mktemp("hosts"), mpi.root / "usr/lib" / sysconfig.get_config_var("MULTIARCH")
    (folder / "bin").mkdir()
    for name in ("mpicc", "mpirun"):
        (folder / "bin" / name).symlink_to(mpi.program(f"{name}.openmpi"))
    settings = {
        "PATH": f"{folder}/bin:{mpi.root}/usr/bin",
        "LD_LIBRARY_PATH": mpi.env["LD_LIBRARY_PATH"],
        "OPAL_PREFIX": mpi.root / "usr",
        "OPAL_LIBDIR": libraries / "openmpi/lib",
        "OPAL_INCLUDEDIR": libraries / "openmpi/include",
        "OPAL_SYSCONFDIR": mpi.root / "etc/openmpi",
        "OMPI_MCA_mca_base_component_path": libraries / "openmpi/lib/openmpi3",
    }
    with namespaces.hosts(folder, 16, {name: str(value) for name, value in settings.items()}) as hosts:
        yield hosts


def probe(lab, nodes, *options, env=None):
    done = lab.run(IBDOCTOR, "probe", "-w", nodes, "--format", "json", *options, env=env)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def accused(report):
    found = (each for each in report["findings"] if each["severity"] != "info" and each["confidence"] != "possible")
    return {each["id"]: each["hosts"] for each in found}


def summary(report, name):
    return next(each["summary"] for each in report["findings"] if each["id"] == name)


def processes(lab):
    rows = map(str.split, lab.run("ps", "-eo", "pid=,stat=,comm=").stdout.splitlines())
    return {(pid, name) for pid, state, name, *_ in rows if name != "ps" and not state.startswith("Z")}


def wait_until(condition):
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_healthy_hosts_pass_the_default_tests(lab):
    status, report = probe(lab, "n[01-03]")
    assert (status, len(report["findings"]), report["not_checked"]) == (0, 1, [])
    assert "ssh, tcp, ipoib on n[01-03]" in summary(report, "node.probe-passed")


def test_a_one_way_firewall_and_a_wrong_hosts_file_among_16_are_each_named(lab):
    saved = lab.folder / "probe.tar.gz"
    with (
        lab.firewall("n07", "input", "ct state new tcp dport != 22 reject"),
        lab.hosts_file("n12", lambda text: text.replace("10.1.0.3 n03", "10.1.0.4 n03")),
    ):
        status, report = probe(lab, "n[01-16]", "--tests", "launch", "--timeout", "20", "--save", saved)
    assert (status, accused(report)) == (1, {"mpi.launch-blocked": ["n07"], "host.name-resolution": ["n12"]})
    assert "n07: A TCP connection to it from" in summary(report, "mpi.launch-blocked")
    assert "The other direction works" in summary(report, "mpi.launch-blocked")
    assert "resolves n03 to 10.1.0.4" in summary(report, "host.name-resolution")
    assert "launches from n12 to n03" in summary(report, "host.name-resolution")
    assert accused(json.loads(lab.run(IBDOCTOR, "diagnose", saved, "--format", "json").stdout)) == accused(report)


def test_a_node_that_cannot_call_out(lab):
    with lab.firewall("n02", "output", "ct state new meta l4proto tcp reject with tcp reset"):
        _, report = probe(lab, "n[01-03]", "--tests", "launch")
    assert accused(report) == {"mpi.launch-blocked": ["n02"]}
    assert "ssh from it to n[01,03] fails" in summary(report, "mpi.launch-blocked")


def test_a_name_that_leads_outside_the_node_set_is_not_followed(lab):
    with (
        lab.hosts_file("n01", lambda text: text.replace("10.1.0.2 n02", "10.1.0.16 n02")),
        lab.firewall("n16", "input", "meta nfproto ipv4 counter"),
    ):
        status, report = probe(lab, "n[01-02],nowhere", "--tests", "launch")
        assert "packets 0 " in lab.run("ip", "netns", "exec", "n16", "nft", "list", "ruleset").stdout
    assert (status, accused(report)) == (1, {"host.name-resolution": ["n01"]})
    assert "Could not resolve hostname" in json.dumps(report["not_checked"])


def test_a_small_mtu_and_a_filtered_interface(lab):
    lab.on("n03", "ip link set ib0 mtu 1500")
    try:
        with lab.firewall("n06", "input", "iifname ib0 icmp type echo-request drop"):
            _, report = probe(lab, "n[01-06]", "--tests", "ipoib", "--timeout", "1")
    finally:
        lab.on("n03", f"ip link set ib0 mtu {namespaces.IPOIB_MTU}")
    assert accused(report) == {"ipoib.mtu-mismatch": ["n03"], "ipoib.unreachable": ["n06"]}
    assert "n03 ib0: A full-size ping to it" in summary(report, "ipoib.mtu-mismatch")


def test_one_node_without_ipoib_is_not_health(lab):
    lab.on("n03", "ip link set ib0 down")
    try:
        status, report = probe(lab, "n[01-03]")
    finally:
        lab.on("n03", "ip link set ib0 up")
    assert (status, "no IPoIB interface" in json.dumps(report["not_checked"])) == (3, True)


def test_a_missing_tool_is_not_checked(lab):
    status, report = probe(lab, "n[01-02]", "--tests", "mpi", env={"MPICC": "no-such-mpicc"})
    assert (status, accused(report)) == (3, {})
    assert "no-such-mpicc" in json.dumps(report["not_checked"])


def test_open_mpi_is_caught_using_tcp_and_its_limit_is_read_inside_the_job(lab):
    launcher = f"{MPIRUN} prlimit --memlock=65536"
    _, report = probe(lab, "n[01-02]", "--tests", "mpi", "--launcher", launcher, "--timeout", "20")
    assert accused(report) == {"mpi.tcp-fallback": ["n01", "n02"], "verbs.memlock-limit": ["n01", "n02"]}
    assert "Open MPI v4" in summary(report, "mpi.measured")
    assert not list(lab.folder.glob(".ibdoctor-*"))


def test_a_launcher_that_hangs_leaves_no_daemon_on_either_node(lab):
    before = processes(lab)
    command = lab.command(IBDOCTOR, "probe", "-w", "n[01-02]", "--tests", "mpi", "--launcher", MPIRUN, "--timeout", 600)
    with (
        lab.firewall("n01", "input", "ct state new tcp dport != 22 drop"),
        subprocess.Popen(command, env=lab.env, stdout=subprocess.DEVNULL) as entered,
    ):
        wait_until(lambda: "orted" in dict(processes(lab)).values())
        os.kill(namespaces.child_of(entered), signal.SIGINT)
        entered.wait(30)
        wait_until(lambda: processes(lab) <= before)


def test_nodes_where_someone_else_computes_are_refused_unless_forced(lab):
    spinner = "setpriv --reuid 2001 nice -n 19 sh -c 'while :; do :; done' >/dev/null 2>&1 & echo $!"
    pid = lab.run("sh", "-c", spinner).stdout.strip()
    try:
        status, refused = probe(lab, "n[01-02]", "--tests", "mpi")
        _, forced = probe(lab, "n[01-02]", "--tests", "mpi", "--force")
    finally:
        lab.run("sh", "-c", f"kill {int(pid)}")
    assert status == 3
    assert "a process of alice" in json.dumps(refused["not_checked"])
    assert "refuses to run as root" in json.dumps(forced["not_checked"])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill"])
def test_no_remote_process_outlives_the_probe(lab, ending):
    before, saved = processes(lab), lab.folder / f"{ending}.tar.gz"
    command = lab.command(IBDOCTOR, "probe", "-w", "n[01-02]", "--tests", "launch", "--timeout", "600", "--save", saved)
    with (
        lab.firewall("n01", "input", "ct state new tcp dport != 22 counter drop"),
        subprocess.Popen(command, env=lab.env, stdout=subprocess.DEVNULL) as entered,
    ):
        wait_until(lambda: "packets 0 " not in lab.run("ip", "netns", "exec", "n01", "nft", "list", "ruleset").stdout)
        os.kill(namespaces.child_of(entered), ending)
        status = entered.wait(30)
        wait_until(lambda: processes(lab) <= before)
    assert (status == 3 and saved.exists()) == (ending == signal.SIGINT)
