import json
import os
import re
import subprocess

import pytest

from ibdoctor import Verdict, render
from ibdoctor.checks.running import EVERY_CHECK, OF_ONE_NODE, run_checks
from ibdoctor.cli.main import main
from ibdoctor.knowledge import drain
from ibdoctor.knowledge.findings import known_ids
from ibdoctor.model.site import Expectation, Site
from ibdoctor.workflows.check import check, reason_to_drain
from tests.lab.nodes import DOWN, NO_MANAGER, Node
from tests.support import IBDOCTOR, ROOT, alarms

CALLERS = ("slurm", "nhc", "nagios", "npd")
NO_HEARTBEAT = "mlx5_core 0000:11:00.0: poll_health:825:(pid 0): device's health compromised - reached miss count"
BAD_MODULE = "mlx5_core 0000:21:00.0: Port module event[error]: module 0, Cable error, Bus stuck(I2C or data shorted)"


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path / "n1", adapters=2)


@pytest.fixture
def answer(node, capsys):
    def call(caller, *more):
        try:
            status = main(["check", "--root", str(node.root), "--for", caller, *map(str, more)])
        except SystemExit as stop:
            status = stop.code
        return status, capsys.readouterr().out

    return call


def drained_for(node, **site):
    found = reason_to_drain(check(root=node.root, site=Site(**site)))
    return found and found.id


@pytest.mark.parametrize(
    ("damage", "statuses"),
    [
        (lambda node: node, (0, 0, 0, 0)),
        (lambda node: node.unplug(0).unplug(1), (1, 1, 2, 1)),
        (lambda node: node.port(0, **NO_MANAGER).port(1, **NO_MANAGER).interface(carrier=0), (0, 0, 2, 1)),
        (lambda node: node.port(rate="50 Gb/sec (1X HDR)"), (0, 0, 1, 1)),
    ],
    ids=["healthy", "no link", "no subnet manager", "one lane"],
)
def test_each_caller_gets_its_own_statuses(node, answer, damage, statuses):
    damage(node)
    assert tuple(answer(caller)[0] for caller in CALLERS) == statuses


@pytest.mark.parametrize(
    "mistake", [["--bogus"], ["--timeout", "0"], ["--site", "/no/such/file"], ["--root", "/no/such"]]
)
def test_our_own_failure_is_unknown_and_never_drains(answer, mistake):
    assert tuple(answer(caller, *mistake)[0] for caller in CALLERS) == (0, 0, 3, 2)


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full", "<&- >&- 2>&-"])
def test_the_status_stands_where_nothing_can_be_written(node, redirection):
    command = ["sh", "-c", f'"$0" check --root "$1" --for slurm {redirection}', IBDOCTOR, node.root]
    assert subprocess.run(command, check=False).returncode == 0
    node.unplug(0).unplug(1)
    assert subprocess.run(command, check=False).returncode == 1


@pytest.mark.parametrize(("start", "is_fault"), [("Out", True), ("Memory cgroup out", False)])
def test_a_job_that_passes_its_own_memory_limit_is_no_fault_of_the_node(node, start, is_fault):
    node.write("var/log", dmesg=f"[86000.000000] {start} of memory: Killed process 4411 (solver) total-vm:2013kB")
    assert alarms(check(root=node.root)) == ["host.out-of-memory"] * is_fault


def test_a_crash_never_drains(answer, monkeypatch):
    monkeypatch.setattr("ibdoctor.cli.commands.check.check", lambda **_: 1 / 0)
    status, line = answer("slurm")
    assert (status, line.startswith("ibdoctor failed")) == (0, True)


def test_the_reason_is_short_safe_and_starts_with_the_finding(tmp_path, capsys):
    Node(tmp_path, adapters=0).write("sys/class/infiniband/mlx5_0'$(id)`/ports/1", link_layer="InfiniBand", **DOWN)
    assert main(["check", "--root", str(tmp_path), "--for", "npd"]) == 1
    assert re.fullmatch(r"link\.down [\w .,:/=+-]{1,70}\n", capsys.readouterr().out)


@pytest.mark.parametrize(
    "harmless",
    [
        lambda node: node.unplug(1),
        lambda node: node.port(1, link_layer="Ethernet", state="1: DOWN", phys_state="3: Disabled"),
        lambda node: node.port(folder="counters", symbol_error=65535, link_downed=40, port_rcv_errors=9000),
        lambda node: node.unplug(1).write("var/log", dmesg=f"[86000.0] {BAD_MODULE}"),
        lambda node: node.write("var/log", dmesg=f"[86000.0] {NO_HEARTBEAT.replace(':11:', ':99:')}"),
    ],
    ids=["unused port", "Ethernet port", "old counts", "a bad module in an unused port", "another card"],
)
def test_what_is_no_fault_does_not_drain(node, harmless):
    assert drained_for(harmless(node)) is None


def test_a_bad_module_drains_where_the_port_had_a_link(node):
    node.port(1, state="1: DOWN", phys_state="3: Disabled").write("var/log", dmesg=f"[86000.0] {BAD_MODULE}")
    assert drained_for(node, drain=("cable.module-fault",)) == "cable.module-fault"


def test_a_port_whose_state_cannot_be_read_is_not_healthy(node, answer):
    node.port(1, state="", phys_state="")
    assert (answer("npd"), answer("nhc")[0]) == ((2, "not checked: mlx5_1/1: its state could not be read\n"), 0)


def test_the_checks_that_it_skips_have_nothing_to_add(node):
    node.unplug(1).port(**NO_MANAGER).pci(current_link_width=4).interface(carrier=0, mode="connected")
    node.daemon(memlock=65536).write("var/log", dmesg=f"[1.0] {NO_HEARTBEAT}\n[2.0] {BAD_MODULE}")
    cluster = check(root=node.root).cluster
    quick, every = (run_checks(cluster, modules)[0] for modules in (OF_ONE_NODE, EVERY_CHECK))
    assert quick
    assert [each for each in every if each.stance > 0 and each not in quick] == []


@pytest.mark.parametrize(("logged", "drains"), [(86000, True), (500, False)])
def test_a_logged_fault_drains_for_an_hour(node, logged, drains):
    node.write("var/log", dmesg=f"[{logged}.000000] {NO_HEARTBEAT}")
    assert (drained_for(node) == "adapter.firmware-fault") is drains


def test_the_site_edits_the_list_but_cannot_drain_for_a_shared_cause(node):
    node.port(0, **NO_MANAGER).port(1, **NO_MANAGER)
    assert drained_for(node, drain=("sm.missing",)) is None
    node.unplug(0).unplug(1)
    assert (drained_for(node), drained_for(node, drain=())) == ("link.down", None)


@pytest.mark.parametrize(
    ("damage", "expected", "reason"),
    [
        (lambda node: node, Expectation(2, 200), None),
        (lambda node: node, Expectation(3, 200, hosts="gpu[1-9]"), None),
        (lambda node: node.port(1, **NO_MANAGER), Expectation(2, 200), None),
        (lambda node: node, Expectation(3), "pci.adapter-missing"),
        (lambda node: node.unplug(1), Expectation(2), "link.down"),
        (lambda node: node.port(1, rate="100 Gb/sec (4X EDR)"), Expectation(2, 200), "link.speed-degraded"),
        (lambda node: node.port(1, rate="100 Gb/sec (2X HDR)"), Expectation(2, 200), "link.width-degraded"),
    ],
)
def test_expectations(node, damage, expected, reason):
    assert drained_for(damage(node), expect=(expected,)) == reason


HDR100, EDR = {"rate": "100 Gb/sec (2X HDR)"}, {"rate": "100 Gb/sec (4X EDR)"}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda node: node.port(3, **HDR100), [("link.width-degraded", "likely")]),
        (lambda node: node.port(3, **EDR), [("link.speed-degraded", "possible")]),
        (lambda node: node.adapter(3, fw_ver="20.31.1014"), [("adapter.firmware-mismatch", "proven")]),
        (lambda node: node.port(3, **HDR100).port(4, **HDR100), []),
        (lambda node: node.port(3, sm_lid="0x9", **EDR), []),
        (lambda node: node.port(3, **HDR100).adapter(3, board_id="MT_0000000222", fw_ver="20.31.1014"), []),
    ],
    ids=["narrow", "slow", "firmware", "two of them", "another subnet", "another board"],
)
def test_an_adapter_is_compared_with_its_twins_and_never_drains_for_it(tmp_path, change, expected):
    diagnosis = check(root=change(Node(tmp_path, adapters=5)).root)
    found = [(each.id, each.confidence.value) for each in diagnosis.findings if not each.candidate]
    assert (found, reason_to_drain(diagnosis)) == (expected, None)


def test_a_node_with_no_adapter_says_so(tmp_path):
    assert render(check(root=Node(tmp_path, adapters=0).root)).startswith("No InfiniBand port was found.")


def test_an_empty_root_is_undecided_and_borrows_nothing_from_this_machine(tmp_path):
    diagnosis = check(root=tmp_path)
    assert (diagnosis.verdict, diagnosis.cluster.hosts) == (Verdict.UNDECIDED, ())


def test_a_bare_tree_is_enough(tmp_path):
    port = tmp_path / "a root/sys/class/infiniband/mlx5_0/ports/1"
    port.mkdir(parents=True)
    (port / "state").write_text("4: ACTIVE")
    (port / "rate").write_text("25 Gb/sec (1X EDR)")
    assert alarms(check(root=tmp_path / "a root")) == ["link.width-degraded"]


def test_the_drain_list_is_real_and_published():
    page = (ROOT / "docs/health-checks.md").read_text()
    assert [name for name in drain.DEFAULT if name not in known_ids() or f"`{name}`" not in page] == []


@pytest.mark.lab
@pytest.mark.parametrize(
    ("broken", "program", "dies"), [(False, IBDOCTOR, False), (True, IBDOCTOR, True), (True, "false", False)]
)
def test_the_nhc_snippet(node, broken, program, dies):
    if broken:
        node.unplug(0).unplug(1)
    script = 'set -f; die() { echo "DIED $2"; }; log() { :; }; . "$0"; check_ibdoctor --root "$1"'
    command = ["bash", "-c", script, ROOT / "integrations/nhc/ibdoctor.nhc", node.root]
    result = subprocess.run(command, env={**os.environ, "IBDOCTOR": program}, capture_output=True, text=True)
    assert (result.returncode, result.stdout.startswith("DIED link.down")) == (int(dies), dies)


def test_the_npd_snippet(node):
    (rule,) = json.loads((ROOT / "integrations/npd/ibdoctor.json").read_text())["rules"]
    words = [str(node.root) if word == "/host" else word for word in rule["args"]]
    assert main(words) == 0
    node.unplug(0).unplug(1)
    assert main(words) == 1
