"""The real command, killed at any moment and on a disk that fills."""

import json
import random
import shlex
import signal
import subprocess
import time

import pytest

from ibdoctor import diagnose
from ibdoctor.model.history import Coverage
from tests.history.running import running, until
from tests.lab.debian import unavailable
from tests.lab.nodes import Node
from tests.support import IBDOCTOR, alarms, run

pytestmark = pytest.mark.lab


def samples(path):
    diagnosis = diagnose(path)
    return sum(each.samples for _, each in diagnosis.cluster.all(Coverage))


def test_a_kill_loses_nothing_that_was_stored(tmp_path):
    node, database, chance, stored = Node(tmp_path / "n1", adapters=8), tmp_path / "h.db", random.Random(1), 0
    for number in range(8):
        node.port(folder="counters", link_downed=number)
        with running("watch", "--root", node.root, "--db", database, "--interval", 0) as watch:
            stored = until(lambda least=stored: (now := samples(database)) > least and now)
            time.sleep(chance.random() / 20)
            watch.kill()
        assert samples(database) >= stored
        stored = samples(database)
    assert not [gap for gap in diagnose(database).not_checked if gap.requested]
    assert "came back 7 times" in diagnose(database).findings[0].summary


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_being_stopped_gives_the_report(tmp_path, ending):
    node, metrics = Node(tmp_path / "n1"), tmp_path / "ib.prom"
    options = ("--db", tmp_path / "h.db", "--interval", 0.05, "--textfile", metrics, "--format", "json")
    with running("watch", "--root", node.root, *options) as watch:
        until(metrics.exists)
        node.port(folder="counters", symbol_error=900)
        until(lambda: "link.errors" in metrics.read_text())
        watch.send_signal(ending)
        report, log = watch.communicate(timeout=60)
    assert (watch.returncode, json.loads(report)["findings"][0]["id"]) == (1, "link.errors")
    assert "PROVEN link.errors n1 mlx5_0/1" in log


def test_a_full_disk_loses_the_sample_in_hand_and_not_what_it_counted(tmp_path):
    node, disk = Node(tmp_path / "n1"), tmp_path / "disk"
    disk.mkdir()
    sample = shlex.join([IBDOCTOR, "watch", "--root", str(node.root), "--db", "disk/h.db", "--count", "1"])
    script = f"""
        mount -t tmpfs -o size=256k tmpfs disk && touch mounted || exit
        {sample}; {sample}
        cat /dev/zero > disk/filler
        {sample} 2> full.txt; echo $? > status.txt
        {shlex.quote(IBDOCTOR)} diagnose disk/h.db && cp disk/h.db while-full.db
        echo 5 > n1/sys/class/infiniband/mlx5_0/ports/1/counters/link_downed
        {sample} > report.txt
        rm disk/filler
        {sample}; cp disk/h.db after.db
    """
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], cwd=tmp_path, capture_output=True, timeout=120)
    if not (tmp_path / "mounted").exists():
        unavailable(f"cannot mount a small file system: {done.stderr.decode()}")
    assert "disk is full" in (tmp_path / "full.txt").read_text()
    assert (tmp_path / "status.txt").read_text() == "2\n"
    assert "link.flapping" in (tmp_path / "report.txt").read_text()
    assert (samples(tmp_path / "while-full.db"), samples(tmp_path / "after.db")) == (2, 3)
    assert alarms(diagnose(tmp_path / "after.db")) == ["link.flapping"]


def test_a_second_watch_is_turned_away(tmp_path):
    options = ("watch", "--root", Node(tmp_path / "n1").root, "--db", tmp_path / "h.db")
    with running(*options):
        until(lambda: samples(tmp_path / "h.db"))
        assert "another `ibdoctor watch`" in run(*options, "--count", 1).stderr
