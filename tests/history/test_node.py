"""The watch on a fake sysfs that changes between samples."""

import json
import os
import shutil

import pytest

from ibdoctor import InputError, Verdict, diagnose
from ibdoctor.capture import polling
from ibdoctor.model.history import Coverage, Outcome, Trial
from ibdoctor.model.site import Site
from ibdoctor.workflows.watch import watch
from tests.lab.nodes import DOWN, Node
from tests.support import alarms, faults, finding, run


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path / "n1", adapters=2).write("proc/sys/kernel/random", boot_id="1111")


@pytest.fixture
def watching(node):
    started = []

    def start(database=None, **options):
        started.append(rounds := watch(database, root=node.root, interval=0, **options))
        next(rounds)
        return rounds

    yield start
    for rounds in started:
        rounds.close()


def count(node, index=0, **counters):
    return node.port(index, folder="counters", **counters)


def links(diagnosis):
    return sum(coverage.links for _, coverage in diagnosis.cluster.all(Coverage))


def test_growth_is_found_on_the_right_port(node, watching):
    rounds = watching()
    assert next(rounds).verdict is Verdict.HEALTHY
    count(node, 1, symbol_error=700)
    assert [each.label for each in finding(next(rounds), "link.errors").subjects] == ["n1 mlx5_1/1"]


def test_a_port_that_was_up_is_down_and_an_unused_one_is_not(node, watching):
    node.unplug(1)
    rounds = watching()
    assert alarms(next(rounds)) == []
    node.unplug(0)
    assert [each.label for each in finding(next(rounds), "link.down").subjects] == ["n1 mlx5_0/1"]


def test_a_reboot_raises_nothing(node, watching):
    rounds = watching()
    count(node, link_downed=3, symbol_error=500).write("proc/sys/kernel/random", boot_id="2222").port(1, **DOWN)
    assert faults(next(rounds)) == faults(next(rounds)) == []


def test_a_new_adapter_starts_afresh(node, watching):
    rounds = watching()
    count(node, symbol_error=500)
    assert alarms(next(rounds)) == ["link.errors"]
    count(node, symbol_error=9000, link_downed=9).adapter(node_guid="0002:c903:0000:0001").port(
        rate="100 Gb/sec (4X EDR)"
    )
    diagnosis = next(rounds)
    assert (faults(diagnosis), links(diagnosis)) == ([], 2)


def test_a_renamed_adapter_has_not_gone(node, watching):
    rounds, devices = watching(), node.root / "sys/class/infiniband"
    (devices / "mlx5_0").rename(devices / "ibp17s0")
    assert faults(next(rounds)) == []
    (devices / "ibp17s0").unlink()
    assert "adapter has been gone" in finding(next(rounds), "link.down").summary


def test_garbage_in_a_file_is_unknown(node, watching):
    rounds = watching()
    count(node, symbol_error="N/A (no PMA)", link_downed=2**32 - 1, port_xmit_data="9" * 400).adapter(node_guid="")
    node.port(1, rate="\x1b[2J", state="")
    diagnosis = next(rounds)
    assert (faults(diagnosis), links(diagnosis), len(diagnosis.not_checked)) == ([], 2, 2)


def test_ethernet_virtual_and_excluded_ports_are_left_alone(tmp_path):
    node = Node(tmp_path / "n1", adapters=4).port(0, link_layer="Ethernet").pci(1, physfn="")
    *_, last = watch(root=node.root, interval=0, count=2, site=Site(exclude_adapters=("mlx5_2",)))
    assert links(last) == 1


def test_counters_that_flood_the_log_are_never_read(node, watching):
    refusal = (
        "mlx5_core 0000:11:00.0: mlx5_cmd_out_err:838: ACCESS_REG(0x805) op_mod(0x1) failed, status bad operation(0x2)"
    )
    node.write("var/log", dmesg=refusal)
    rounds = watching()
    count(node, symbol_error=500)
    assert faults(next(rounds)) == []


def test_a_stuck_adapter_costs_only_itself(node, watching, monkeypatch):
    monkeypatch.setattr(polling, "_SECONDS_FOR_AN_ADAPTER", 0.5)
    rounds, state = watching(), node.root / "sys/class/infiniband/mlx5_0/ports/1/state"
    state.unlink()
    os.mkfifo(state)
    count(node, 1, symbol_error=500)
    diagnosis = next(rounds)
    state.write_text("4: ACTIVE\n")
    assert alarms(diagnosis) == ["link.errors"]
    assert [gap.what for gap in diagnosis.not_checked if gap.requested] == ["mlx5_0"]


def test_cron_takes_a_sample_at_a_time(node, tmp_path):
    command = ("watch", "--root", node.root, "--count", 1, "--db", tmp_path / "h.db", "--format", "json")
    assert run(*command).returncode == 0
    count(node, link_downed=4)
    done = run(*command)
    assert (done.returncode, json.loads(done.stdout)["findings"][0]["id"]) == (1, "link.flapping")
    shutil.rmtree(node.root)
    assert alarms(diagnose(tmp_path / "h.db")) == ["link.flapping"]


def test_a_node_with_no_ports_is_undecided(tmp_path):
    done = run("watch", "--root", tmp_path, "--count", 1, env={**os.environ, "XDG_STATE_HOME": str(tmp_path)})
    assert done.returncode == 3
    assert "no InfiniBand port" in done.stderr
    assert list((tmp_path / "ibdoctor").glob("*.db"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--interval", "nan"], "give a number"),
        (["--count", "0"], "whole number"),
        (["--listen", "http"], "names no port"),
        (["--fabric"], "does not go with"),
        (["--textfile", "/nowhere/x.prom"], "cannot write"),
        (["--db", "/nowhere/x.db"], "cannot write"),
    ],
)
def test_bad_options(node, tmp_path, options, message):
    done = run("watch", "--root", node.root, "--count", 1, "--db", tmp_path / "h.db", *options)
    assert done.returncode == 2
    assert message in done.stderr


def outcome(diagnosis):
    [(_, trial)] = diagnosis.cluster.all(Trial)
    return trial.outcome, diagnosis.verdict


def test_a_repaired_link_passes_only_under_traffic_and_its_past_is_forgiven(node, watching, tmp_path):
    before = watching(tmp_path / "h.db")
    count(node, symbol_error=500, link_downed=9)
    assert alarms(next(before))
    before.close()
    rounds = watching(tmp_path / "h.db", link="mlx5_0:1", settle=0)
    assert outcome(next(rounds)) == (Outcome.TOO_EARLY, Verdict.UNDECIDED)
    count(node, port_xmit_data=10**10)
    assert [outcome(each) for each in rounds] == [(Outcome.PASS, Verdict.HEALTHY)]


def test_traffic_does_not_make_up_for_time(node, watching):
    rounds = watching(link="mlx5_0:1")
    count(node, port_xmit_data=10**12)
    assert outcome(next(rounds))[0] is Outcome.TOO_EARLY


@pytest.mark.parametrize(
    "files", [{"counters/symbol_error": 3}, {"counters/link_downed": 1}, DOWN, {"rate": "100 Gb/sec (4X EDR)"}]
)
def test_a_trial_fails_at_the_first_fault(node, watching, files):
    rounds = watching(link="mlx5_0/1")
    node.port(**files)
    assert [outcome(each) for each in rounds] == [(Outcome.FAIL, Verdict.FAULT)]


def test_a_link_that_is_narrow_from_the_start_fails(node):
    node.port(rate="50 Gb/sec (1X HDR)")
    assert [outcome(each)[0] for each in watch(root=node.root, link="mlx5_0:1")] == [Outcome.FAIL]


def test_cron_goes_on_with_an_undecided_trial_and_starts_anew_after_a_verdict(node, tmp_path):
    def once():
        [diagnosis] = watch(tmp_path / "h.db", root=node.root, link="mlx5_0:1", count=1)
        return outcome(diagnosis)[0]

    assert once() is Outcome.TOO_EARLY
    count(node, symbol_error=50)
    assert (once(), once()) == (Outcome.FAIL, Outcome.TOO_EARLY)


@pytest.mark.parametrize(
    ("name", "message"), [("mlx5_0", "write SWITCH:PORT"), ("leaf9:1", "no cable"), ("n1:1", "fits 2")]
)
def test_a_link_must_be_named_exactly(node, name, message):
    with pytest.raises(InputError, match=message):
        next(watch(root=node.root, link=name))
