"""`ibdoctor scan --fabric` on ibsim, with OpenSM and infiniband-diags."""

import json
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ibdoctor import diagnose
from tests.fabric import demo
from tests.lab.ibsim import Simulator
from tests.lab.topologies import three_levels, two_levels
from tests.support import IBDOCTOR, alarms, diagnosis_of

pytestmark = pytest.mark.lab


def scan(simulator, *options):
    result = simulator.run(IBDOCTOR, "scan", "--fabric", "--format", "json", *options)
    assert result.returncode in (0, 1, 3), result.stderr
    report = json.loads(result.stdout)
    assert not [gap for gap in report["not_checked"] if "a bug in ibdoctor" in gap["because"]]
    report["status"] = result.returncode
    report["faults"] = [each for each in report["findings"] if each["severity"] != "info"]
    return report


def first_is(report, name, *places):
    first = report["faults"][0]
    assert first["id"] == name, report["faults"]
    assert set(places) <= set(first["subjects"]), first
    return first


def shape(seed):
    chance = random.Random(seed)
    if seed % 3 == 2:
        return three_levels(pods=chance.randint(2, 3), half=4)
    sizes = (
        chance.randint(4, 7),
        chance.randint(3, 6),
        chance.randint(2, 3),
        chance.randint(1, 2),
        chance.randint(0, 2),
    )
    return two_levels(*sizes, rate=chance.choice(["4xQDR", "4xFDR", "4xEDR", "4xHDR"]))


def uplink(topology, leaf):
    return next(
        port for port, (peer, _, _) in topology.devices[leaf].cables.items() if topology.devices[peer].is_switch
    )


def cables_in(diagnosis):
    return {frozenset((end.node.name, end.port) for end in link.ends) for link in diagnosis.cluster.fabric.links}


@pytest.fixture
def running():
    with Simulator(two_levels()) as simulator:
        simulator.manager = simulator.opensm()
        yield simulator


@pytest.mark.parametrize("seed", range(3))
def test_a_healthy_fabric_raises_nothing_and_the_sweep_finds_the_cables_that_the_tools_do(seed):
    with Simulator(topology := shape(seed)) as simulator:
        simulator.opensm()
        report = scan(simulator, "--save", "scan.tar.gz")
        assert (report["status"], report["faults"]) == (0, [])
        assert cables_in(diagnose(simulator.folder / "scan.tar.gz")) == topology.cables()
        for command in ("ibnetdiscover", "ibnetdiscover -p", "iblinkinfo", "iblinkinfo -l"):
            diagnosis = diagnosis_of(simulator.run(*command.split()).stdout)
            assert (cables_in(diagnosis), diagnosis.findings) == (topology.cables(), ()), command


@pytest.mark.parametrize("seed", range(3, 6))
@pytest.mark.parametrize("fault", ["slow", "narrow", "missing", "stray"])
def test_a_cable_fault_comes_first_with_its_port(seed, fault):
    topology = shape(seed)
    port = uplink(topology, "leaf03")
    if fault == "slow":
        topology.set_rate("leaf03", port := 2, "4xSDR")
    elif fault == "narrow":
        topology.set_rate("leaf03", port, "1" + topology.rate[1:])
    else:
        topology.cut("leaf03", port)
        if fault == "stray":
            topology.cut("leaf02", port)
            topology.link("leaf02", port, "leaf03", port)
    expected = {"slow": "link.speed-degraded", "narrow": "link.width-degraded", "missing": "topology.link-missing"}
    with Simulator(topology) as simulator:
        simulator.opensm()
        report = scan(simulator)
        first = first_is(report, expected.get(fault, "topology.miswired"), f"leaf03 port {port}")
        assert len(first["subjects"]) == 2
        assert [each for each in report["faults"] if each["confidence"] != "possible"] == [first]
        assert alarms(diagnosis_of(simulator.run("iblinkinfo").stdout)) == [first["id"]]


@pytest.mark.parametrize("seed", range(6, 9))
def test_several_faults_at_once_are_each_named_once(seed):
    topology = shape(seed)
    topology.set_rate("leaf02", 1, "4xSDR")
    narrow, missing = uplink(topology, "leaf03"), uplink(topology, "leaf04")
    topology.set_rate("leaf03", narrow, "1" + topology.rate[1:])
    topology.cut("leaf04", missing)
    with Simulator(topology) as simulator:
        simulator.opensm()
        silent = topology.devices["leaf03"].cables[2][0]
        simulator.console(
            'PerformanceSet "leaf04"[1] PortCounters.SymbolErrorCounter=65535', f'Error "{silent}"[1] 100'
        )
        found = {each["id"]: each["subjects"] for each in scan(simulator)["faults"] if each["confidence"] != "possible"}
    assert {name: subjects[::2] for name, subjects in found.items()} == {
        "link.speed-degraded": ["leaf02 port 1"],
        "link.width-degraded": [f"leaf03 port {narrow}"],
        "topology.link-missing": [f"leaf04 port {missing}"],
        "link.errors": ["leaf04 port 1"],
        "sm.node-unresponsive": ["leaf03 port 2"],
    }


@pytest.mark.parametrize(
    ("injection", "expected", "place"),
    [
        ('Unlink "leaf02"[3]', "link.down", "leaf02 port 3"),
        ('PerformanceSet "node007"[1] PortCounters.LinkDownedCounter=200', "link.flapping", "leaf02 port 3"),
        ('PerformanceSet "leaf02"[3] PortCounters.PortRcvErrors=900', "link.errors", "node007 mlx5_0/1"),
        ('PerformanceSet "spine01"[3] PortCounters.PortRcvRemotePhysicalErrors=900', "link.errors", "leaf02"),
        ('Error "node007"[1] 100', "sm.node-unresponsive", "leaf02 port 3"),
        ('Error "node007"[1] 100 18', "sm.node-unresponsive", "node007 mlx5_0/1"),
    ],
)
def test_a_fault_from_the_console_comes_first_with_its_port(running, injection, expected, place):
    running.console(injection)
    first_is(scan(running), expected, place)


@pytest.mark.parametrize("percent", [50, 100])
def test_a_cable_that_loses_packets_is_blamed_and_the_nodes_behind_it_are_not(running, percent):
    running.console(f'Error "spine01"[3] {percent}')
    report = scan(running)
    assert report["faults"] == [first_is(report, "link.errors", "leaf02 port 5", "spine01 port 3")]
    assert report["next"][0]["command"].startswith("mlxlink -d lid-")


def test_a_dead_switch_that_leaves_no_gap_in_the_names_shows_in_the_counters(running):
    running.console('Unlink "spine02"')
    assert scan(running)["faults"] == []
    running.console(*(f'PerformanceSet "leaf0{n}"[7] PortCounters.LinkDownedCounter=1' for n in range(1, 5)))
    first_is(scan(running), "topology.link-missing")


def test_a_port_that_waits_for_the_manager_is_not_also_called_silent(running):
    running.manager.terminate()
    running.manager.wait()
    running.console('Unlink "leaf02"[3]', 'ReLink "leaf02"[3]')
    errors = running.run("ibqueryerrors", "--skip-sl")
    assert alarms(diagnosis_of(running.run("iblinkinfo").stdout, errors.stderr, errors.stdout)) == ["sm.missing"]
    assert [each["id"] for each in scan(running)["faults"] if each["confidence"] != "possible"] == ["sm.missing"]


def test_the_link_list_of_opensm():
    topology = two_levels()
    topology.set_rate("leaf03", 5, "1xEDR")
    with Simulator(topology) as simulator:
        manager = simulator.opensm("-D", "0x43")
        diagnosis = diagnose(manager.log.with_name("opensm-subnet.lst"))
    assert (cables_in(diagnosis), alarms(diagnosis)) == (topology.cables(), ["link.width-degraded"])


def test_diff_of_two_saved_scans(running):
    scan(running, "--save", "before.tgz")
    running.console('Unlink "leaf02"[5]', 'Unlink "leaf03"[3]', 'Unlink "leaf02"[3]', 'Link "leaf03"[3] "node007"[1]')
    scan(running, "--save", "after.tgz")
    result = running.run(IBDOCTOR, "diff", "before.tgz", "after.tgz")
    assert result.returncode == 1
    for change in ("leaf02 port 5 <-> spine01 port 3", "leaf03 port 3 <-> node011 mlx5_0/1", "node007 mlx5_0/1"):
        assert change in result.stdout


def test_diff_tells_of_a_lost_subnet_manager(running):
    scan(running, "--save", "before.tgz")
    running.manager.terminate()
    running.manager.wait()
    scan(running, "--save", "after.tgz", "--mad-timeout", "0.01")
    assert "master subnet manager" in running.run(IBDOCTOR, "diff", "before.tgz", "after.tgz").stdout
    assert running.run(IBDOCTOR, "diff", "after.tgz", "after.tgz").returncode == 0


def test_a_sweep_from_an_unplugged_host_blames_no_switch(running):
    scan(running, "--save", "before.tgz")
    running.console(*(f'Unlink "leaf01"[{port}]' for port in (1, 2)))
    scan(running, "--save", "after.tgz")
    both = running.run(IBDOCTOR, "diagnose", "before.tgz", "after.tgz", "--format", "json")
    found = [each["id"] for each in json.loads(both.stdout)["findings"]]
    assert (found[0], "topology.link-missing" in found) == ("link.down", False)
    assert "no link" in running.run(IBDOCTOR, "diff", "before.tgz", "after.tgz").stdout


def test_a_job_log_and_a_sweep_in_one_command(running):
    lid = next(
        n.lid for n in diagnosis_of(running.run("ibnetdiscover").stdout).cluster.fabric.nodes() if n.name == "node007"
    )
    (running.folder / "job.log").write_text(
        "[node001:4242:0:4242] ib_mlx5_log.c:171 Transport retry count exceeded on mlx5_0:1/IB "
        f"(synd 0x15 vend 0x81 hw_synd 0/0) DCI QP 0x1 wqe[1]: SEND s-e [rqpn 0x2 rlid {lid}]\n"
    )
    report = json.loads(running.run(IBDOCTOR, "diagnose", "job.log", "--fabric", "--format", "json").stdout)
    assert report["findings"][0]["subjects"][:2] == ["leaf02 port 3", "node007 mlx5_0/1"]
    assert "under an hour old" in report["findings"][0]["summary"]


def test_the_demo_finds_its_faults(capfd):
    demo.main()
    shown = capfd.readouterr().out
    assert all(each in shown for each in ("sm.node-unresponsive", "link.width-degraded", "topology.link-missing"))


def test_a_disabled_port(running):
    running.console('Unlink "leaf01"[4]')
    running.run("ibportstate", "-D", "0,1", "4", "disable")
    assert "ibportstate" in first_is(scan(running), "link.disabled", "leaf01 port 4")["fix"]


def test_a_duplicate_lid(running):
    links = diagnosis_of(running.run("ibnetdiscover").stdout).cluster.fabric.links
    lid = next(link.ends[1].node.lid for link in links if link.ends[1].node.name == "node007")
    running.console(f'Baselid "node011"[1] {lid}')
    first_is(scan(running), "subnet.duplicate-lid", "node007 mlx5_0/1", "node011 mlx5_0/1")


@pytest.mark.parametrize(("one", "other"), [("node007", "node011"), ("leaf02", "leaf04"), ("spine01", "spine02")])
def test_duplicate_guids_are_told_apart(one, other):
    topology = two_levels()
    topology.devices[other].guid = topology.devices[one].guid
    with Simulator(topology, "-I") as simulator:
        report = scan(simulator)
    assert len(first_is(report, "subnet.duplicate-guid")["subjects"]) == (4 if one == "node007" else 2)
    assert (report["inventory"]["switches"], report["inventory"]["links"]) == (6, 32)


def test_no_manager_is_one_finding_and_the_counters_are_not_called_clean():
    with Simulator(two_levels()) as simulator:
        report = scan(simulator)
    assert first_is(report, "sm.missing")["confidence"] == "proven"
    assert len(report["faults"]) == 1
    assert any("no counters were read" in gap["because"] for gap in report["not_checked"])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGSTOP], ids=["dead", "hung"])
def test_a_master_that_is_gone_and_still_advertised(running, ending):
    running.manager.send_signal(ending)
    if ending is signal.SIGTERM:
        running.manager.wait()
    first_is(scan(running, "--mad-timeout", "0.01"), "sm.missing", "node001 mlx5_0/1")


def test_a_standby_is_no_fault(running):
    running.opensm("-p", "0", host="node009", until="Entering STANDBY state")
    report = scan(running)
    assert (report["status"], [each["id"] for each in report["findings"]]) == (0, ["sm.standby"])


def test_a_hung_switch_is_one_finding_and_a_plan_names_it(running):
    (running.folder / "plan.txt").write_text(running.run("ibnetdiscover").stdout)
    running.console(*(f'Error "leaf03"[{port}] 100' for port in range(1, 9)))
    report = scan(running)
    assert "one hung switch" in first_is(report, "sm.node-unresponsive")["summary"]
    assert [
        each["subjects"] for each in scan(running, "--plan", "plan.txt")["faults"] if each["confidence"] != "possible"
    ] == [["leaf03"]]


def test_a_second_sample_turns_a_total_into_a_rate(running):
    with ThreadPoolExecutor() as pool:
        scanning = pool.submit(scan, running, "--resample", "0.3")
        for count in range(10, 60_000, 10):
            running.console(f'PerformanceSet "leaf02"[3] PortCounters.SymbolErrorCounter={count}')
            time.sleep(0.01)
            if scanning.done():
                break
    assert first_is(scanning.result(), "link.errors", "leaf02 port 3")["confidence"] == "proven"


def _partitions(topology, kind):
    guids = {name: f"{topology.port_guid(name):#x}" for name, each in topology.devices.items() if not each.is_switch}
    others = ", ".join(f"{guid}=full" for name, guid in guids.items() if name != "node007")
    return {
        "left out": f"Default=0x7fff, ipoib : ALL=full;\nfast=0x10, ipoib : {others};\n",
        "limited": f"Default=0x7fff, ipoib : ALL=full, {guids['node007']}=limited, {guids['node008']}=limited;\n",
        "mtu": "Default=0x7fff, ipoib, mtu=5 : ALL=full;\n",
        "rate": "Default=0x7fff, ipoib, rate=17 : ALL=full;\n",
        "no group": f"Default=0x7fff : ALL=limited, SELF=full;\nfast=0x10, ipoib : {others};\n",
    }[kind]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("left out", "partition.not-member"),
        ("limited", "partition.limited-member"),
        ("mtu", "ipoib.group-mtu"),
        ("rate", "ipoib.group-rate"),
    ],
)
def test_partitions_and_groups(kind, expected):
    with Simulator(topology := two_levels()) as simulator:
        simulator.opensm(partitions=_partitions(topology, kind))
        first_is(scan(simulator), expected, "node007 mlx5_0/1")


def test_a_refused_join_gets_a_definite_answer_from_the_sweep():
    with Simulator(topology := two_levels()) as simulator:
        simulator.opensm(partitions=_partitions(topology, "no group"))
        scan(simulator, "--save", "scan.tar.gz")
        (simulator.folder / "node.txt").write_text(
            "[root@node007 ~]# ibstat\nCA 'mlx4_0'\n\tPort 1:\n\t\tState: Active\n\t\tPhysical state: LinkUp\n"
            f"\t\tPort GUID: {topology.port_guid('node007'):#018x}\n[root@node007 ~]# dmesg\n"
            "ib0: multicast join failed for ff12:401b:ffff:0000:0000:0000:ffff:ffff, status -22\n"
        )
        report = json.loads(simulator.run(IBDOCTOR, "diagnose", "scan.tar.gz", "node.txt", "--format", "json").stdout)
    first = report["findings"][0]
    assert (first["id"], first["confidence"]) == ("partition.not-member", "proven")
    assert first["subjects"] == ["leaf02 port 3", "node007 mlx4_0/1"]
    assert "ipoib.join-refused" in first["explains"]


def test_a_missing_uplink_explains_the_routing_fallback():
    topology = two_levels()
    topology.cut("leaf02", 5)
    with Simulator(topology) as simulator:
        log = simulator.opensm("-R", "ftree").log.read_text()
        diagnosis = diagnosis_of(log, simulator.run("ibnetdiscover").stdout)
    assert (diagnosis.findings[0].id, diagnosis.findings[0].explains) == (
        "topology.link-missing",
        ("routing.fallback",),
    )


def test_the_counters_that_ibqueryerrors_prints_are_read(running):
    running.console('PerformanceSet "leaf02"[3] PortCounters.SymbolErrorCounter=65535')
    diagnosis = diagnosis_of(running.run("ibqueryerrors", "--skip-sl", "--report-port").stdout)
    assert [each.label for each in diagnosis.findings[0].subjects] == ["leaf02 port 3 <-> node007 mlx5_0/1"]
