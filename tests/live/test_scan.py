import json
import os
import signal
import socket
import subprocess
import sys
import tarfile
from contextlib import suppress
from pathlib import Path

import pytest

from ibdoctor import diagnose, render
from ibdoctor.cli.main import main
from ibdoctor.model.evidence import Gap
from ibdoctor.workflows.diff import diff_nodes, diff_scans
from ibdoctor.workflows.scan import diagnose_and_save
from tests.lab.nodes import Cluster
from tests.lab.sshd import sshd, wait_until
from tests.live.support import DOWN, copies, judged, named, scanned
from tests.support import IBDOCTOR, finding, run

SAVED_BY_VERSION_1 = Path(__file__).with_name("scan-1.tgz")
NARROW = ("link.width-degraded", ["n2"])


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path / "cluster")
    cluster.add("n1", "n2", "n3")
    cluster["n2"].port(rate="50 Gb/sec (1X HDR)")
    return cluster


def unread(report):
    return {
        host: gap["because"] for gap in report["not_checked"] if gap["what"] == "everything" for host in gap["hosts"]
    }


def saved(path, *groups):
    diagnose_and_save([each for group in groups for each in group], path)
    return path


@pytest.mark.lab
def test_over_real_ssh_and_again_from_the_saved_file(cluster, tmp_path):
    with sshd(cluster) as config:
        arguments = ("-w", "n[1-4]", f"--ssh-options=-F {config}", "--save", tmp_path / "scan.tgz")
        live = run("scan", *arguments, "--format", "json")
        difference = run("diff", "n1", "n2", f"--ssh-options=-F {config}")
    report = json.loads(live.stdout)
    assert (live.returncode, named(report)[0], list(unread(report))) == (1, NARROW, ["n4"])
    assert (tmp_path / "scan.tgz").stat().st_mode & 0o777 == 0o600
    later = run("diagnose", tmp_path / "scan.tgz", "--format", "json")
    assert later.stdout.replace(f"{tmp_path}/scan.tgz/", "") == live.stdout
    assert (difference.returncode, difference.stdout.splitlines()[1].split()) == (1, ["mlx5_0/1", "width", "4X", "1X"])


@pytest.mark.lab
def test_through_gateways_with_a_hung_node_and_a_dead_gateway(cluster, tmp_path):
    cluster.add("n4")[0].program("on-login", script="while echo; do sleep 1; done")
    topology = tmp_path / "topology.conf"
    topology.write_text(f"[routes]\n{socket.gethostname().partition('.')[0]}: gw,dead\ngw: n[1-4]\ndead: n5\n")
    with sshd(cluster, gateways=["gw"]) as config:
        (cluster.folder / "gw/bin").mkdir()
        (cluster.folder / "gw/bin/on-login").write_text(f"#!/bin/sh\ntouch {tmp_path}/passed\n")
        (cluster.folder / "gw/bin/on-login").chmod(0o755)
        arguments = ("-w", "n[1-5]", f"--ssh-options=-F {config}", "--topology", topology, "--timeout", 10)
        env = {**os.environ, "CLUSTERSHELL_GW_PYTHON_EXECUTABLE": sys.executable}
        report = json.loads(run("scan", *arguments, "--format", "json", env=env).stdout)
    assert (named(report)[0], unread(report)) == (
        NARROW,
        {"n4": "no answer in 10 s", "n5": "its gateway cannot be reached"},
    )
    assert (tmp_path / "passed").exists()


@pytest.mark.lab
def test_healthy_nodes_and_an_unreachable_one_are_not_a_clean_bill(cluster):
    result = run("scan", "-w", "n1,n3,n[8-9]", env=cluster.env)
    assert result.returncode == 3
    assert "2 nodes could not be checked" in result.stdout
    assert "n[8-9]" in result.stdout


@pytest.mark.lab
def test_groups_come_from_the_sites_clustershell_files(cluster, tmp_path):
    (tmp_path / "groups.conf").write_text("[Main]\ndefault: site\n[site]\nmap: echo 'n[1-2]'\n")
    result = run(
        "scan", "-w", "@site:compute", "--format", "json", env={**cluster.env, "CLUSTERSHELL_CFGDIR": str(tmp_path)}
    )
    assert json.loads(result.stdout)["inventory"]["hosts"] == 2


@pytest.mark.lab
def test_ctrl_c_keeps_what_has_come_in(cluster, tmp_path):
    for node in cluster.nodes.values():
        node.program("on-login", script=f"cd {tmp_path}; mkdir first || mkdir second || {{ touch reached; sleep 20; }}")
    command = [IBDOCTOR, "scan", "-w", "n[1-3]", "--fanout", "1", "--format", "json", "--save", tmp_path / "part.tgz"]
    with subprocess.Popen(command, env=cluster.env, stdout=subprocess.PIPE, start_new_session=True) as process:
        wait_until((tmp_path / "reached").exists, "the third node")
        process.send_signal(signal.SIGINT)
        report = json.load(process.stdout)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
    assert (report["inventory"]["hosts"], list(unread(report).values())) == (2, ["interrupted"])
    assert len(diagnose(tmp_path / "part.tgz").cluster.hosts) == 2


@pytest.mark.lab
def test_a_login_banner_and_a_wrong_host_name_change_nothing(cluster):
    cluster["n2"].program("on-login", script="printf 'Welcome\\n\\377\\n'").write("proc/sys/kernel", hostname="n1")
    assert named(scanned(cluster)[1])[0] == NARROW


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-w", "n[1-"], "not a node set"),
        (["-w", ""], "is empty"),
        (["-w=-oProxyCommand=true"], "not a host name"),
        (["-w", "n1", "--bad", "n2"], "--bad names n2"),
        (["--bad", "n2"], "among the nodes of -w"),
        (["--job", "1;id"], "not a Slurm job id"),
        (["-w", "n1", "--save", "/no/such/folder/scan.tgz"], "cannot write"),
        (["-w", "n1", "--topology", "/no/such/file"], "topology"),
    ],
)
def test_bad_requests_are_refused_before_any_login(arguments, message, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["scan", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_a_scan_saved_by_version_1_still_opens():
    diagnosis = diagnose(SAVED_BY_VERSION_1)
    assert finding(diagnosis, "link.width-degraded").hosts == ("n2",)
    assert [gap.hosts for gap in diagnosis.not_checked if gap.requested] == [("n4",)]


def test_a_saved_scan_is_plain_text(tmp_path):
    with tarfile.open(saved(tmp_path / "scan.tgz", copies("n[1-2]"))) as archive:
        assert archive.getnames() == ["ibdoctor-scan", "n1", "n2"]
        assert b"state:4: ACTIVE" in archive.extractfile("n2").read()


def test_many_nodes_fit_one_screen():
    text = render(judged(copies("n[1-150]"), copies("n[151-190]", DOWN, "mlx5_1")), "text")
    assert "n[151-190]" in text
    assert len(text.splitlines()) <= 40


def test_diff_of_two_scans_leaves_out_the_noise(tmp_path):
    noise = {"symbol_error:0": "symbol_error:7", "sm_lid:0x1": "sm_lid:0x9", "86400.00": "12.00"}
    before = saved(tmp_path / "a.tgz", copies("n[1-4]"))
    assert diff_scans(before, saved(tmp_path / "b.tgz", copies("n[1-4]", noise))).changes == ()
    after = saved(tmp_path / "c.tgz", copies("n[1-2]", {"5.14.0-427": "5.14.0-503"}), copies("n3", adapters=1))
    changes = {(each.what, each.after, each.hosts) for each in diff_scans(before, after).changes}
    assert changes == {
        ("kernel", "5.14.0-503.el9.x86_64", ("n1", "n2")),
        ("mlx5_1 adapter", "absent", ("n3",)),
        ("node", "not read", ("n4",)),
    }


def test_diff_lists_the_unread_nodes_together(tmp_path):
    gaps = [Gap("everything", "no route", (name,), requested=True) for name in ("n8", "n9")]
    scan = saved(tmp_path / "a.tgz", copies("n1"), gaps)
    assert [gap.hosts for gap in diff_scans(scan, scan).not_checked] == [("n8", "n9")]


def test_diff_of_two_nodes_in_a_scan():
    assert diff_nodes("n1", "n3", saved=SAVED_BY_VERSION_1).changes == ()
    statuses = [main(["diff", "n1", other, "--in", str(SAVED_BY_VERSION_1)]) for other in ("n3", "n2", "n9", "n4")]
    assert statuses == [0, 1, 2, 3]


def test_diff_of_a_mistyped_file_is_an_error(capsys):
    assert main(["diff", str(SAVED_BY_VERSION_1), "fridya.tgz"]) == 2
    assert "fridya.tgz: No such file" in capsys.readouterr().err
