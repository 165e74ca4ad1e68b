"""What the checks make of a probe's text, beside what the nodes' own files say."""

import pytest

from ibdoctor.capture.local import Depth, collect
from ibdoctor.model.frames import frame
from ibdoctor.model.probes import ProbeTest, Trial
from ibdoctor.probing.rails import rails
from tests.lab.nodes import CONNECTX4, DOWN, Node
from tests.probe.simulation import Simulation, named, names
from tests.support import ROOT, alarms, diagnosis_of, faults, finding, fires, run, silent


def survey(node, *addresses):
    lines = [f"hostname {node}", *(f"address {each} mtu 2044 type 32" for each in addresses)]
    return frame(node, "ibdoctor-probe survey", 0, "\n".join(lines))


def files_of(nodes):
    def text(node):
        with collect(Depth.PORTS, root=node.root).open() as stream:
            return stream.read().decode() + survey(node.name)

    return "".join(map(text, nodes))


def measured(nodes, figure, test="bandwidth"):
    """The search is given no ceilings, so it stops early where the checks then see a fault."""
    simulation = Simulation(test, [node.name for node in nodes], lambda *pair: {test: f"passed: {figure(*pair)}"})
    return diagnosis_of(files_of(nodes), simulation.text)


@pytest.fixture
def nodes(tmp_path):
    return [Node(tmp_path / name) for name in names(6)]


def test_bandwidth_near_the_links_rate_is_only_reported(nodes):
    diagnosis = measured(nodes, lambda *_: 196)
    assert not faults(diagnosis)
    assert "196 Gb/s to n0002" in finding(diagnosis, "link.bandwidth-measured").summary
    assert "the paths between switches" in [gap.what for gap in diagnosis.not_checked]


def test_peers_that_are_all_slow_are_held_to_the_hardware(nodes):
    slow = finding(measured(nodes, lambda *_: 60), "link.low-bandwidth")
    assert len(slow.hosts) == 6
    assert "60 Gb/s, where the links and PCIe paths allow about 200" in slow.summary


def test_peers_that_are_all_sluggish_are_held_to_the_hardware(nodes):
    assert alarms(measured(nodes, lambda *_: 40, "latency")) == ["link.high-latency"]
    assert not faults(measured(nodes, lambda *_: 1.2, "latency"))


def test_an_older_adapter_among_newer_ones_is_not_slow(tmp_path, nodes):
    nodes.append(Node(tmp_path / "old", card=CONNECTX4))
    assert "link.low-bandwidth" not in faults(measured(nodes, lambda *pair: 96 if "old" in pair else 196))


def test_a_node_that_fills_its_narrow_slot_is_named_for_the_slot(nodes):
    nodes[2].pci(current_link_width=4)
    diagnosis = measured(nodes, lambda *pair: 52 if "n0003" in pair else 196)
    assert alarms(diagnosis) == ["pci.link-degraded"]
    assert finding(diagnosis, "pci.link-degraded").hosts == ("n0003",)


def rails_of(test, *texts):
    found = rails(ProbeTest(test), diagnosis_of(*texts).cluster.hosts)
    return [[each.place.label for each in rail.endpoints.values()] for rail in found]


def test_a_dead_port_does_not_shift_a_nodes_other_rails(tmp_path):
    nodes = [Node(tmp_path / name, adapters=2) for name in "abc"]
    nodes[1].port(0, **DOWN)
    assert rails_of("bandwidth", files_of(nodes)) == [
        ["a mlx5_0/1", "c mlx5_0/1"],
        ["a mlx5_1/1", "b mlx5_1/1", "c mlx5_1/1"],
    ]


def test_ethernet_ports_and_other_subnets_are_kept_apart(tmp_path):
    nodes = [Node(tmp_path / name, adapters=2) for name in "abc"]
    for node, ethernet in zip(nodes, (0, 1, 0), strict=True):
        node.port(ethernet, link_layer="Ethernet")
    nodes[2].port(1, sm_lid="0x9")
    assert rails_of("latency", files_of(nodes)) == [["a mlx5_1/1", "b mlx5_0/1"], ["c mlx5_1/1"]]


def test_ipoib_interfaces_face_those_of_their_own_ip_subnet():
    texts = survey("a", "ib0 10.1.0.1/24", "ib1 10.2.0.1/24"), survey("b", "ib0 10.2.0.2/24", "ibs5 10.1.0.2/24")
    assert rails_of("ipoib", *texts) == [["a ib0", "b ibs5"], ["a ib1", "b ib0"]]


def lookups(answer):
    addresses = {name: f"10.0.0.{number}" for number, name in enumerate("abcd", 1)}
    for node, own in addresses.items():
        lines = (
            f"lookup {name} {answer(node, name) or address}" for name, address in addresses.items() if name != node
        )
        yield survey(node, f"eth0 {own}/24") + frame(node, "ibdoctor-probe names", 0, "\n".join(lines))


@pytest.mark.parametrize("answer", ["none", "127.0.1.1", "10.0.0.99"])
def test_a_wrong_answer_is_the_askers_fault(answer):
    found = fires("host.name-resolution", *lookups(lambda node, _: node == "b" and answer), confidence="proven")
    assert found.hosts == ("b",)


def test_a_name_that_nobody_knows_is_reported_once():
    found = fires("host.name-resolution", *lookups(lambda _, name: name == "d" and "none"), confidence="likely")
    assert (found.hosts, "3 of 3 nodes find no address" in found.summary) == (("d",), True)


def test_an_address_that_all_agree_on_may_be_translated():
    fires("host.name-resolution", *lookups(lambda _, name: name == "d" and "192.0.2.4"), confidence="possible")


@pytest.mark.parametrize(("address", "expected"), [("127.0.1.1", []), ("192.0.2.9", ["host.name-resolution"])])
def test_a_nodes_own_name_may_lead_to_the_loopback_and_nowhere_else(address, expected):
    lookup = frame("n1", "ibdoctor-probe names", 0, f"lookup n1 {address}")
    assert alarms(diagnosis_of(survey("n1", "eth0 192.0.2.1/24") + lookup)) == expected


def test_right_answers_raise_nothing():
    silent("host.name-resolution", *lookups(lambda *_: ""))


@pytest.mark.parametrize(
    ("test", "good", "bad", "name"),
    [
        ("bandwidth", {"bandwidth": "passed: 97 Gb/s"}, {"bandwidth": "failed: Completion with error"}, "link.transfer-failed"),
        ("ipoib", {"ipoib": "passed"}, {"ipoib": "failed: no answer"}, "ipoib.unreachable"),
        ("mpi", {"mpi": "passed", "transport": "passed"}, {"mpi": "failed: it hung"}, "mpi.exchange-failed"),
        ("mpi", {"mpi": "passed", "transport": "passed"}, {"mpi": "passed", "transport": "failed: TCP"}, "mpi.tcp-fallback"),
    ],
)  # fmt: skip
def test_each_kind_of_failure_has_its_finding(test, good, bad, name):
    diagnosis = Simulation(test, names(6), lambda *pair: bad if "n0004" in pair else good).diagnosis()
    assert (alarms(diagnosis), named(diagnosis)) == ([name], {"n0004": ("from", "to")})
    silent(name, Simulation(test, names(6), lambda *_: good).text)


def test_a_node_cannot_report_on_other_pairs_or_give_a_word_for_a_number():
    title = "ibdoctor-probe trial test=bandwidth round=1 peer=b"
    text = frame("a", title, 0, "x -> y: bandwidth passed: nan Gb/s")
    ((_, trial),) = diagnosis_of(text).cluster.all(Trial)
    assert (trial.sender.node, trial.receiver.node, trial.outcome.value) == ("a", "b", "untested")


def test_a_damaged_section_costs_nothing_else():
    damaged = frame("a", "ibdoctor-probe trial test=warp round=x", 0, "") + survey("a", "ib0 999.1.1.1/24")
    diagnosis = diagnosis_of(damaged, *lookups(lambda node, _: node == "b" and "none"))
    assert alarms(diagnosis) == ["host.name-resolution"]
    assert "its header is damaged" in [gap.because for gap in diagnosis.not_checked]


def test_results_saved_by_the_first_version_still_open():
    done = run("diagnose", ROOT / "tests/probe/saved-1.txt")
    assert done.returncode == 1
    assert "n03: A TCP connection to it" in " ".join(done.stdout.split())
