"""`scan -w NODES --fabric`: fake nodes with the GUIDs of a simulated fabric's hosts."""

import json

import pytest

from tests.lab.ibsim import Simulator
from tests.lab.nodes import CONNECTX3, Cluster
from tests.lab.topologies import Topology
from tests.support import IBDOCTOR

pytestmark = pytest.mark.lab

SWITCH_X = 0xC738


def on_one_switch(cluster, descriptions=None):
    topology = Topology("4xFDR")
    topology.switch("edge", 12, SWITCH_X)
    for port, (name, node) in enumerate(cluster.nodes.items(), 1):
        topology.host(name, (descriptions or {}).get(name, f"{name} HCA-1"), node.card.part)
        topology.devices[name].guid = node.guid() - 1
        topology.link(name, 1, "edge", port)
    return topology


def first_finding(simulator, cluster, nodes):
    result = simulator.run(IBDOCTOR, "scan", "-w", nodes, "--fabric", "--format", "json", PATH=cluster.env["PATH"])
    assert result.returncode == 1, result.stderr
    return json.loads(result.stdout)["findings"][0]


def test_the_one_node_that_cannot_join_is_not_in_the_partition(tmp_path):
    """Only the failing node is read, and it never got its description."""
    cluster = Cluster(tmp_path)
    *sound, odd = cluster.add(*(f"node00{n}" for n in range(1, 7)), card=CONNECTX3)
    odd.port(folder="pkeys", **{"0": "0x7fff"}).interface(carrier=0, operstate="down")
    odd.program("dmesg", "[12.5] ib0: multicast join failed for ff12:401b:ffff:0000:0000:0000:ffff:ffff, status -22")
    members = ", ".join(f"{node.guid():#x}=full" for node in sound)
    with Simulator(on_one_switch(cluster, {odd.name: "MT25408 ConnectX Mellanox Technologies"})) as simulator:
        simulator.opensm(partitions=f"Default=0x7fff : ALL=limited, SELF=full;\nfast=0x10, ipoib : {members};\n")
        first = first_finding(simulator, cluster, odd.name)
    assert (first["id"], first["confidence"], first["hosts"]) == ("partition.not-member", "proven", ["node006"])
    assert "partition 0x0010" in first["summary"]
    assert "ipoib.join-refused" in first["explains"]


def test_new_nodes_that_all_train_at_sdr_get_the_switchs_side(tmp_path):
    cluster = Cluster(tmp_path)
    cluster.add("node001", "node002", "node003", card=CONNECTX3)
    new = cluster.add("node004", "node005", "node006")
    topology = on_one_switch(cluster)
    for node in new:
        node.port(rate="10 Gb/sec (4X SDR)")
        topology.set_rate(node.name, 1, "4xSDR")
    with Simulator(topology) as simulator:
        simulator.opensm()
        first = first_finding(simulator, cluster, "node00[1-6]")
    assert (first["id"], first["hosts"]) == ("link.incompatible-ends", ["node004", "node005", "node006"])
    assert first["subjects"][:2] == ["edge port 4", "node004 mlx5_0/1"]
    assert "between ConnectX-6 and SwitchX" in first["summary"]
