"""The fabric watch on ibsim, a sample at a time as cron would take them."""

import json
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.history.running import running, until
from tests.lab.ibsim import Simulator
from tests.lab.topologies import two_levels
from tests.support import IBDOCTOR

pytestmark = pytest.mark.lab
HOST_CABLE = ["leaf02 port 3", "node007 mlx5_0/1"]
UPLINK = ["spine01 port 3", "leaf02 port 5"]


class Lab:
    def __init__(self, simulator):
        self.simulator, self.manager = simulator, simulator.opensm("-p", 5)
        self.database = simulator.folder / "fabric.db"

    def sample(self, *options):
        done = self.simulator.run(
            IBDOCTOR, "watch", "--fabric", "--count", 1, "--db", self.database, "--format", "json", *options
        )
        assert done.stdout, done.stderr
        self.status, self.report, self.log = done.returncode, json.loads(done.stdout), done.stderr
        return self

    @property
    def alarms(self):
        found = (it for it in self.report["findings"] if it["severity"] != "info" and it["confidence"] != "possible")
        return {it["id"]: it["subjects"] for it in found}

    @property
    def swept_at(self):
        with closing(sqlite3.connect(self.database)) as database:
            return json.loads(database.execute("SELECT value FROM settings WHERE name LIKE 'topology%'").fetchone()[0])[
                "time"
            ]

    def count(self, node, port, **counters):
        self.simulator.console(
            *(f'PerformanceSet "{node}"[{port}] PortCounters.{name}={n}' for name, n in counters.items())
        )
        return self

    def unlink(self, node, port):
        return self._recable(f'Unlink "{node}"[{port}]')

    def relink(self, node, port):
        self._recable(f'ReLink "{node}"[{port}]')
        until(lambda: "Init" not in self.simulator.run("iblinkinfo").stdout or self.manager.send_signal(signal.SIGHUP))
        return self

    def _recable(self, command):
        sweeps = self.manager.log.read_text().count("SUBNET UP")
        self.simulator.console(command)
        self.manager.send_signal(signal.SIGHUP)
        until(lambda: self.manager.log.read_text().count("SUBNET UP") > sweeps)
        return self


@pytest.fixture
def lab():
    with Simulator(two_levels(spare_ports=1)) as simulator:
        yield Lab(simulator)


def test_a_sound_fabric_is_swept_once_and_raises_nothing(lab):
    swept_at = lab.count("leaf02", 3, SymbolErrorCounter=5000, LinkDownedCounter=255).sample().swept_at
    assert (lab.sample().sample().status, lab.report["findings"], lab.swept_at) == (0, [], swept_at)
    assert "LinkDownedCounter stopped at the maximum" in lab.report["not_checked"][0]["because"]


def test_flaps_that_are_seen_and_flaps_between_samples(lab):
    lab.sample()
    for _ in range(2):
        assert lab.unlink("leaf02", 3).sample().alarms["link.down"] == HOST_CABLE
        lab.relink("leaf02", 3).sample()
    assert lab.alarms == {"link.flapping": HOST_CABLE}
    lab.count("leaf02", 5, LinkDownedCounter=4).sample()
    assert (lab.report["findings"][0]["confidence"], lab.report["findings"][0]["subjects"]) == ("proven", UPLINK)


def test_a_slowly_failing_link(lab):
    for errors in (100, 101, 103):
        assert lab.count("node007", 1, SymbolErrorCounter=errors).sample().status == 0
    for errors in (107, 115):
        lab.count("node007", 1, SymbolErrorCounter=errors).sample()
    assert lab.alarms == {"link.errors": HOST_CABLE}
    assert "grew by 15 at node007 mlx5_0/1" in lab.report["findings"][0]["summary"]


def test_a_reboot_and_a_counter_reset_raise_nothing(lab):
    lab.count("node007", 1, SymbolErrorCounter=9, PortXmitData=10**9).count("leaf03", 1, PortRcvErrors=900).sample()
    lab.unlink("leaf02", 3).sample().count("node007", 1, SymbolErrorCounter=0, PortXmitData=0)
    lab.count("leaf02", 3, LinkDownedCounter=3, SymbolErrorCounter=60).relink("leaf02", 3)
    assert (lab.sample().status, lab.report["findings"]) == (0, [])
    lab.simulator.run("ibqueryerrors", "--skip-sl", "-k", "-K")
    assert (lab.sample().sample().status, lab.report["findings"]) == (0, [])


def test_a_lost_uplink_hides_nothing_behind_it(lab):
    lab.sample().unlink("leaf01", 5).count("leaf03", 1, PortRcvErrors=900).sample()
    assert lab.alarms == {
        "link.down": ["spine01 port 1", "leaf01 port 5"],
        "link.errors": ["leaf03 port 1", "node009 mlx5_0/1"],
    }
    assert lab.report["not_checked"] == []


def test_a_host_that_moves_to_another_port_is_followed(lab):
    lab.sample().unlink("leaf02", 3).simulator.console('Link "leaf04"[9] "node007"[1]')
    assert lab.relink("leaf04", 9).sample().status == 0
    assert lab.count("leaf04", 9, PortRcvErrors=99).sample().alarms == {"link.errors": ["leaf04 port 9", HOST_CABLE[1]]}


def test_the_manager_changes_and_then_dies(lab):
    lab.sample()
    # On ibsim, OpenSM now and then hangs when it takes over from a master that still runs.
    lab.manager.terminate()
    lab.manager.wait()
    second = lab.simulator.opensm("-p", 14, host="node016")
    assert [each["id"] for each in lab.sample().report["findings"]] == ["sm.changed"]
    second.terminate()
    second.wait()
    assert lab.sample().report["findings"][0]["id"] == "sm.missing"


def test_a_repair_is_too_early_then_passes_or_fails(lab):
    trial = ("--link", "leaf02:3", "--settle", 0)
    lab.count("leaf02", 3, SymbolErrorCounter=700, PortXmitData=2**32 - 1)
    assert (lab.sample(*trial).sample(*trial).status, "TOO EARLY" in lab.log) == (3, True)
    lab.simulator.console(f'PerformanceSet "leaf02"[3] PortCountersExtended.PortXmitData={10**9 * 2}')
    assert (lab.sample(*trial).status, "PASS: leaf02 port 3 <-> node007" in lab.log) == (0, True)
    assert lab.sample(*trial).count("node007", 1, PortRcvErrors=5).sample(*trial).status == 1
    assert "700" in lab.simulator.run("ibqueryerrors", "--skip-sl").stdout


def test_a_repair_that_leaves_no_link_fails(lab):
    lab.unlink("leaf02", 3).sample("--link", "leaf02:3")
    assert (lab.status, "FAIL: leaf02 port 3: It is down" in lab.log) == (1, True)


def test_a_repair_that_leaves_the_link_slow_fails():
    topology = two_levels()
    topology.set_rate("leaf02", 3, "1xEDR")
    with Simulator(topology) as simulator:
        simulator.opensm()
        done = simulator.run(IBDOCTOR, "watch", "--link", "node007:1")
    assert (done.returncode, done.stdout.startswith("FAIL: leaf02 port 3 <-> node007")) == (1, True)


def test_many_samples_use_up_no_agents(lab):
    assert (lab.sample("--count", 40, "--interval", 0).status, lab.report["not_checked"]) == (0, [])


def test_one_long_run_serves_its_metrics(lab):
    metrics, simulator = lab.simulator.folder / "ib.prom", lab.simulator
    options = ("--fabric", "--interval", 0.1, "--db", lab.database, "--textfile", metrics)
    with running("watch", *options, env=simulator.env(), cwd=simulator.folder):
        until(metrics.exists)
        assert "ibdoctor_watched_links 32.0" in metrics.read_text()
        lab.count("leaf02", 5, PortXmitDiscards=5000)
        until(lambda: 'id="link.congestion"' in metrics.read_text())
