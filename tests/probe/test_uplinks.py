"""With a map of the fabric, a bad node is told from a bad uplink."""

import json

import pytest

from ibdoctor.capture.local import Depth, collect
from ibdoctor.cli.main import main
from ibdoctor.model.documents import Document
from ibdoctor.model.subjects import Place
from ibdoctor.probing.hardware import Hardware
from ibdoctor.workflows.diagnose import diagnose_documents
from tests.lab.nodes import Node
from tests.lab.topologies import two_levels
from tests.probe.simulation import Simulation, named
from tests.support import alarms, finding

LEAVES, PER_LEAF = 6, 5
FABRIC = two_levels(LEAVES, PER_LEAF, spines=PER_LEAF, cables_per_spine=1)
NODES = [f"node{number:03}" for number in range(1, LEAVES * PER_LEAF + 1)]
LEAF_OF = {node: f"leaf{position // PER_LEAF + 1:02}" for position, node in enumerate(NODES)}


def diagnosis(is_slow):
    """Routes go by destination, each through the spine that has the receiver's place on its leaf."""

    def answer(sender, receiver):
        spine = NODES.index(receiver) % PER_LEAF
        uplinks = {(LEAF_OF[each], spine) for each in (sender, receiver) if LEAF_OF[sender] != LEAF_OF[receiver]}
        return {"bandwidth": f"passed: {24 if is_slow({sender, receiver}, uplinks) else 97} Gb/s"}

    texts = {"fabric": FABRIC.ibnetdiscover(), "probe": Simulation("bandwidth", NODES, answer, LEAF_OF).text}
    return diagnose_documents(Document.of(name, text) for name, text in texts.items())


def test_a_healthy_fabric_raises_nothing_and_leaves_no_path_unchecked():
    found = diagnosis(lambda *_: False)
    assert not named(found)
    assert "the paths between switches" not in [gap.what for gap in found.not_checked]


@pytest.mark.parametrize("spine", range(PER_LEAF))
def test_one_slow_uplink_is_laid_to_its_switch_and_to_no_node(spine):
    found = diagnosis(lambda _, uplinks: ("leaf03", spine) in uplinks)
    path = finding(found, "routing.bad-path")
    assert alarms(found) == ["routing.bad-path"]
    assert ([each.label for each in path.subjects], path.hosts) == (["leaf03"], ())


def test_a_path_that_either_switch_may_own_names_both():
    found = diagnosis(lambda _, uplinks: uplinks == {("leaf01", 0), ("leaf02", 0)})
    assert list(named(found)) == ["leaf01 <-> leaf02"]


def test_a_bad_node_and_a_bad_switch_are_both_found():
    found = diagnosis(lambda nodes, uplinks: "node012" in nodes or any(leaf == "leaf03" for leaf, _ in uplinks))
    assert named(found).keys() == {"node012", "leaf03"}
    assert finding(found, "link.low-bandwidth").confidence.value == "proven"


def test_a_port_is_found_by_its_guid_whatever_the_fabric_calls_it(tmp_path):
    node = Node(tmp_path / "login")
    node.port(folder="gids", **{"0": (0xFE80 << 112 | FABRIC.port_guid("node007")).to_bytes(16).hex(":", 2)})
    documents = [Document.of("fabric", FABRIC.ibnetdiscover()), collect(Depth.PORTS, root=node.root)]
    assert Hardware(diagnose_documents(documents).cluster).switch_of([Place("login", "mlx5_0", 1)]) == {
        "login": "leaf02"
    }


def test_the_plan_keeps_the_first_round_within_each_switch(tmp_path, capsys):
    (tmp_path / "fabric").write_text(FABRIC.ibnetdiscover())
    main(["probe", "-w", ",".join(NODES), "--scan", str(tmp_path / "fabric"), "--dry-run", "--format", "json"])
    pairs = [pair for wave in json.loads(capsys.readouterr().out)["first_round"] for pair in wave]
    assert {LEAF_OF[sender] == LEAF_OF[receiver] for sender, receiver in pairs} == {True}
