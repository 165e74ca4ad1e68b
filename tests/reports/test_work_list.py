import csv
import io

import pytest

from ibdoctor import diagnose_text, render
from ibdoctor.model.observations import shows
from ibdoctor.model.subjects import Place, Subject
from ibdoctor.reasoning.conclusion import conclude
from tests.lab.nodes import Node
from tests.lab.topologies import two_levels
from tests.reports import examples

QUANTUM, QUANTUM_2 = 0xD2F0, 0xD2F2
NODE_006 = """
[root@node006 ~]# ibdev2netdev -v
0000:3b:00.0 mlx5_0 (MT4119 - MCX555A-ECAT) CX555A - ConnectX-5 QSFP28 fw 16.35.3006 port 1 (ACTIVE) ==> ib0 (Up)
[root@node006 ~]# lspci -vv -s 3b:00.0
3b:00.0 Infiniband controller: Mellanox Technologies MT27800 Family [ConnectX-5]
	Physical Slot: 4
[root@node006 ~]# mlxlink -d mlx5_0 -m
Operational Info
State                           : Active
Module Info
Vendor Part Number              : MCP1600-E002E30
Vendor Serial Number            : MT2010VS01234
"""


def rows_of(text):
    return list(csv.DictReader(io.StringIO(render(diagnose_text(text), "csv"))))


def narrow_link(device_id=None, ports=8):
    """node006 is on port 2 of leaf02."""
    topology = two_levels()
    topology.set_rate("node006", 1, "1xEDR")
    if device_id:
        topology.devices["leaf02"].device_id, topology.devices["leaf02"].port_count = device_id, ports
    return topology.ibnetdiscover()


def test_a_healthy_fabric_has_no_work():
    assert rows_of(two_levels().ibnetdiscover()) == []


def test_a_cable_has_one_row_with_both_ends_its_slot_and_its_serial():
    (row,) = rows_of(narrow_link() + NODE_006)
    assert (row["from"], row["to"]) == ("leaf02 port 2", "node006 mlx5_0/1")
    assert (row["from_position"], row["to_position"]) == ("", "slot 4 (PCI 0000:3b:00.0)")
    assert (row["part"], row["serial"], row["also_drops"]) == ("MCP1600-E002E30", "MT2010VS01234", "")
    assert row["finding"] == "link.width-degraded"


@pytest.mark.parametrize(
    ("device_id", "ports", "position", "neighbours"),
    [
        (QUANTUM, 41, "", []),
        (QUANTUM, 81, "faceplate 1/2", [1]),
        (QUANTUM_2, 65, "faceplate 1/2", [1]),
        (QUANTUM_2, 129, "faceplate 1/1/2", [1, 3, 4]),
    ],
)
def test_a_shared_cage_names_the_links_that_go_with_it(device_id, ports, position, neighbours):
    (row,) = rows_of(narrow_link(device_id, ports))
    assert row["from_position"] == position
    assert row["also_drops"] == "; ".join(f"leaf02 port {n} <-> node00{4 + n} mlx5_0/1" for n in neighbours)


def test_nobody_is_sent_to_a_cable_when_the_cause_lies_elsewhere():
    text = """All 16 new nodes run at SDR, and the old nodes get FDR on the same switch.
[root@n01 ~]# ibstatus
Infiniband device 'mlx5_0' port 1 status:
    state: 4: ACTIVE
    rate: 10 Gb/sec (4X SDR)
[root@n01 ~]# mlxlink -d mlx5_0
Enabled Link Speed : 0x00000011 (FDR,SDR)
Supported Cable Speed : 0x0000001f (FDR,FDR10,QDR,DDR,SDR)
"""
    assert [each.id for each in diagnose_text(text).findings][:2] == ["link.incompatible-ends", "link.speed-degraded"]
    assert rows_of(text) == []


@pytest.mark.parametrize("description", ["=cmd|calc!A1", "@SUM(1+1)", "+1+1", "-2+3"])
def test_a_node_description_is_no_formula(description):
    (row,) = rows_of(examples.hostile_fabric(description))
    assert row["from"].startswith(f"'{description}")
    assert not [cell for cell in row.values() if cell.startswith(("=", "+", "-", "@"))]


def test_a_scan_names_the_slot(tmp_path):
    node = Node(tmp_path, "n1").port(rate="50 Gb/sec (1X HDR)")
    node.write("sys/bus/pci/slots/3", address="0000:11:00").write("sys/bus/pci/slots/5", address="0000:af:00")
    (row,) = rows_of(examples.collected(node))
    assert row["from_position"] == "slot 3 (PCI 0000:11:00.0)"


def test_two_cables_to_one_switch_are_two_rows_though_its_ports_are_unknown():
    spine = Place("spine01", is_switch=True)
    missing = [
        shows("topology.link-missing", Subject((Place(leaf, port=5, is_switch=True), spine)), "") for leaf in ("a", "b")
    ]
    diagnosis = conclude(diagnose_text("").cluster, missing)
    assert [row["from"] for row in csv.DictReader(io.StringIO(render(diagnosis, "csv")))] == ["a port 5", "b port 5"]
