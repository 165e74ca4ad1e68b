"""What the command refuses, and what it does before any trial."""

import json
import os

import pytest

from ibdoctor.cli.main import main
from tests.lab.nodes import Cluster


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Nodes behind an ssh that needs no network. Each login leaves a file."""
    cluster = Cluster(tmp_path / "nodes")
    for node in cluster.add("n1", "n2", "n3"):
        node.program("on-login", script=f"touch {node.root}/visited").program("ps")
    monkeypatch.setenv("PATH", cluster.env["PATH"])
    monkeypatch.delenv("SLURM_JOB_NODELIST", raising=False)
    return cluster


def visited(cluster):
    return [name for name, node in cluster.nodes.items() if (node.root / "visited").exists()]


def on_the_head_node(cluster, name, script):
    program = cluster.folder / "client" / name
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "at least two nodes"),
        (["-w", "n1,n1"], "at least two nodes"),
        (["--nodes=n1,-oOption"], "not a host name"),
        (["-w", "n[1-2]", "--max-pairs", "0"], "--max-pairs must be at least 1"),
        (["-w", "n[1-2]", "--timeout", "0"], "--timeout from 1"),
        (["-w", "n[1-2]", "--launcher", "mpirun -np 2"], "needs {hosts}"),
        (["-w", "n[1-2]", "--launcher", "'mpirun {hosts}"], "not a command"),
        (["-w", "n[1-2]", "--via", "srun"], "only inside a Slurm allocation"),
        (["-w", "n[1-2]", "--scan", "missing.tar.gz"], "missing.tar.gz"),
        (["-w", "n[1-2]", "--scan", __file__], "no map of the fabric"),
        (["-w", "n[1-2]", "--dry-run", "--redact"], "prints real names"),
        (["-w", "n[1-2]", "--save", "missing/probe.tar.gz"], "cannot write"),
    ],
)
def test_a_bad_request_is_refused_before_any_node_is_contacted(cluster, capsys, options, message):
    assert main(["probe", *options]) == 2
    assert message in capsys.readouterr().err
    assert not visited(cluster)


def test_srun_stays_inside_the_allocation(cluster, capsys, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_NODELIST", "n[1-2]")
    on_the_head_node(cluster, "srun", "exit 1")
    assert main(["probe", "-w", "n[1-3]"]) == 2
    assert "does not have n3" in capsys.readouterr().err


def test_a_dry_run_prints_the_plan_and_contacts_nobody(cluster, capsys):
    assert main(["probe", "-w", "n[1-3]", "--tests", "bandwidth", "--dry-run"]) == 0
    plan = capsys.readouterr().out
    assert all(part in plan for part in ("ib_write_bw", "(loads the links)", "n1 -> n2", "n3 -> n2"))
    assert not visited(cluster)


def test_by_default_no_test_loads_a_link_and_pairs_are_capped(cluster, capsys):
    main(["probe", "-w", "n[001-200]", "--dry-run", "--format", "json"])
    plan = json.loads(capsys.readouterr().out)
    assert [(each["test"], each["loads_links"]) for each in plan["tests"]] == [("launch", False), ("ipoib", False)]
    assert max(map(len, plan["first_round"])) == 32


def reasons(capsys):
    return json.dumps(json.loads(capsys.readouterr().out)["not_checked"])


def test_a_node_with_someone_elses_job_is_spared_and_one_with_ones_own_is_not(cluster, capsys):
    on_the_head_node(cluster, "squeue", f"echo '7 {os.getuid() + 1} bob n[1,9]'; echo '8 {os.getuid()} me n2'")
    for node in cluster.nodes.values():
        node.program("ib_write_bw", script=f"touch {node.root}/loaded")
    assert main(["probe", "-w", "n[1-2]", "--tests", "bandwidth", "--format", "json"]) == 3
    said = reasons(capsys)
    assert "job 7 of bob" in said
    assert "job 8" not in said
    assert not list(cluster.folder.glob("*/loaded"))
    assert visited(cluster) == ["n1", "n2"]


def test_nothing_is_loaded_while_slurm_cannot_say_who_is_running(cluster, capsys):
    on_the_head_node(cluster, "squeue", "exit 1")
    assert main(["probe", "-w", "n[1-2]", "--tests", "latency"]) == 2
    assert "--force" in capsys.readouterr().err
    assert not visited(cluster)


def test_a_perftest_that_cannot_start_is_not_checked(cluster, capsys):
    for node in cluster.nodes.values():
        node.program("ib_send_lat", "error while loading shared libraries", status=127)
    assert main(["probe", "-w", "n[1-2]", "--tests", "latency", "--force", "--format", "json"]) == 3
    assert "did not start: error while loading shared libraries" in reasons(capsys)
