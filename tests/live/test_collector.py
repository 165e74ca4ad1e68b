import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from ibdoctor import Verdict, diagnose_text
from ibdoctor.capture.collector import PRIVILEGED_COPY, Depth, script, tidied
from ibdoctor.model.frames import frame
from ibdoctor.model.site import Expectation, Site
from ibdoctor.workflows.check import reason_to_drain
from tests.lab.debian import unpack
from tests.lab.nodes import Cluster
from tests.lab.sshd import wait_until
from tests.support import alarms, run

REFUSED = "[9.1] mlx5_core 0000:21:00.0: mlx5_cmd_out_err:835:(pid 7): ACCESS_REG(0x805) op_mod(0x1) failed, status bad operation(0x2)"


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    cluster.add("n1", adapters=2)
    return cluster


def collected(cluster, text=None, shell="sh"):
    hurried = (
        (text or script())
        .replace("DEVICE_SECONDS=5", "DEVICE_SECONDS=4")
        .replace("PROGRAM_SECONDS=15", "PROGRAM_SECONDS=4")
    )
    result = subprocess.run([cluster.login, "n1", shell], input=hurried, capture_output=True, text=True, timeout=100)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def processes_in(folder):
    def is_inside(link):
        try:
            return link.readlink() == folder
        except OSError:
            return False

    return [link for link in Path("/proc").glob("[0-9]*/cwd") if is_inside(link)]


@pytest.mark.lab
@pytest.mark.parametrize("shell", ["dash", "bash", "busybox"])
@pytest.mark.parametrize("options", [(), ("--quick",)], ids=["full", "quick"])
def test_the_printed_script_is_input_to_diagnose_under_any_shell(cluster, shell, options):
    node = cluster["n1"].port(1, rate="50 Gb/sec (1X HDR)").daemon(memlock=65536)
    if shell == "busybox":
        busybox = unpack("busybox-static").program("busybox")
        for applet in ("sh", "cat", "date", "find", "grep", "head", "id", "ls", "sed", "sleep", "sort", "tail"):
            node.program(applet, script=f'exec {busybox} {applet} "$@"')
    text = collected(cluster, run("collector", *options).stdout, f"{busybox} sh" if shell == "busybox" else shell)
    assert set(alarms(diagnose_text(text))) == {"link.width-degraded", "verbs.memlock-limit"}


@pytest.mark.lab
def test_a_hung_adapter_or_program_costs_only_itself_and_never_drains(cluster):
    node = cluster["n1"].program("ofed_info", script="sleep 600")
    state = node.root / "sys/class/infiniband/mlx5_0/ports/1/state"
    state.unlink()
    os.mkfifo(state)
    diagnosis = diagnose_text(collected(cluster), site=Site(expect=(Expectation(2),)))
    assert {"mlx5_0", "ofed_info -s"} <= {gap.what for gap in diagnosis.not_checked}
    assert [adapter.name for adapter, _ in diagnosis.cluster.hosts[0].ports()] == ["mlx5_1"]
    assert (diagnosis.verdict, reason_to_drain(diagnosis)) == (Verdict.UNDECIDED, None)
    wait_until(lambda: not processes_in(node.root), "the readers to end")


@pytest.mark.lab
def test_a_health_check_that_hangs_starts_again_and_reads_the_other_adapter_once(cluster):
    state = cluster["n1"].root / "sys/class/infiniband/mlx5_0/ports/1/state"
    state.unlink()
    os.mkfifo(state)
    text = collected(cluster, script(Depth.QUICK).replace("QUICK_SECONDS=3", "QUICK_SECONDS=1"))
    assert (text.count("command=sysfs mlx5_1"), text.count("command=not-checked mlx5_0")) == (1, 1)
    wait_until(lambda: not processes_in(cluster["n1"].root), "the readers to end")


@pytest.mark.lab
def test_no_new_read_starts_while_an_earlier_one_is_stuck(cluster):
    earlier = os.open(cluster["n1"].root / "sys/class/infiniband/mlx5_0", os.O_RDONLY)
    fcntl.flock(earlier, fcntl.LOCK_EX)
    text = collected(cluster)
    os.close(earlier)
    assert ("still stuck" in text, "mlx5_0/ports" in text, "mlx5_1/ports" in text) == (True, False, True)


@pytest.mark.parametrize("pattern", ["mlx5_1", "*_[1-9]", "0000:21:00.0"])
def test_an_excluded_adapter_is_left_alone(cluster, pattern):
    cluster["n1"].program("mlxlink", script='echo "asked $2"')
    text = collected(cluster, script(excluded=[pattern, "$(echo mlx5_0)"]))
    assert ("asked mlx5_0" in text, "asked mlx5_1" in text, "mlx5_1/ports" in text) == (True, False, False)
    assert diagnose_text(text).verdict is Verdict.HEALTHY


def test_counters_that_flood_the_log_are_skipped(cluster):
    text = collected(cluster["n1"].program("dmesg", REFUSED) and cluster)
    assert ("mlx5_0/ports/1/counters" in text, "mlx5_1/ports/1/counters" in text) == (True, False)
    assert "mlx5_1/ports/1/state" in text


def test_only_listed_commands_run_and_no_key_is_kept(cluster, tmp_path):
    node, calls = cluster["n1"], tmp_path / "calls"
    for tool in ("mlxlink", "saquery", "ibv_devinfo", "iptables", "perfquery", "ibportstate", "sminfo", "smpquery"):
        node.program(tool, script=f'echo {tool} "$@" >> {calls}')
    node.daemon("opensm").interface(carrier=0)
    node.write("etc/opensm", **{"opensm.conf": "m_key 0x5ec2e7", "partitions.conf": "Default=0x7fff,ipoib:ALL=full;"})
    before = sorted(node.root.rglob("*"))
    text = collected(cluster)
    expected = ["ibv_devinfo", "mlxlink -d mlx5_0 -m -c", "mlxlink -d mlx5_1 -m -c", "saquery -g", "iptables -S"]
    assert calls.read_text().splitlines() == expected
    assert ("ALL=full" in text, "5ec2e7" in text, sorted(node.root.rglob("*"))) == (True, False, before)


def test_it_says_what_root_would_add(cluster):
    cluster["n1"].program("id", "1000").program("dmesg", "Operation not permitted", 1).program("mlxlink", "denied", 1)
    diagnosis = diagnose_text(collected(cluster))
    assert {"the kernel log", "mlxlink"} <= {gap.what for gap in diagnosis.not_checked if "root" in gap.because}
    assert diagnosis.verdict is Verdict.HEALTHY


@pytest.mark.parametrize("allowed", [True, False])
def test_sudo_runs_only_the_installed_copy(cluster, tmp_path, allowed):
    (tmp_path / "copy").write_text(script())
    then = f"sh {tmp_path}/copy" if allowed else "exit 1"
    cluster["n1"].program("sudo", script=f'echo sudo "$@" > {tmp_path}/asked; {then}')
    diagnosis = diagnose_text(collected(cluster, script(sudo=True)))
    assert (tmp_path / "asked").read_text() == f"sudo -n {PRIVILEGED_COPY}\n"
    assert len(diagnosis.cluster.hosts[0].adapters) == 2
    assert diagnosis.verdict is (Verdict.HEALTHY if allowed else Verdict.UNDECIDED)


def test_a_node_speaks_only_for_itself_and_half_a_section_is_dropped():
    output = (
        "Welcome!\n" + frame("other", "uname -r", 1, "5.14.0") + "### ibdoctor 1 host=x time=1 command=ip addr\n1: lo"
    )
    diagnosis = diagnose_text(tidied(output.encode(), "n1", "it hung").decode())
    assert ([host.name for host in diagnosis.cluster.hosts], diagnosis.cluster.tools) == (["n1"], ("uname",))
    assert [(gap.hosts, gap.because) for gap in diagnosis.not_checked] == [(("n1",), "it hung")]
