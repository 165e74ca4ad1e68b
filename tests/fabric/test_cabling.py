"""Cabling, against the fabric's own pattern, a plan and an earlier scan."""

import pytest

from ibdoctor import InputError, Verdict
from ibdoctor.compare.fabric import fabric_changes
from ibdoctor.model.documents import Document
from ibdoctor.model.sweeping import FabricOptions
from ibdoctor.workflows.diagnose import diagnose_documents
from ibdoctor.workflows.fabric import fabric_documents
from tests.lab.topologies import Topology, three_levels, two_levels
from tests.support import alarms, diagnosis_of, faults


def named(diagnosis):
    return [
        (each.id, [subject.label for subject in each.subjects]) for each in diagnosis.findings if not each.candidate
    ]


def by_pattern(topology):
    return diagnosis_of(topology.ibnetdiscover())


def rows(topology):
    return sorted((*one, *other) for one, other in map(sorted, topology.cables()))


def table(topology, header="StartDevice,StartPort,EndDevice,EndPort", form="{},{},{},{}"):
    return "\n".join([header, *(form.format(*row) for row in rows(topology))]) + "\n"


@pytest.fixture
def against(tmp_path):
    def diagnosis(plan, topology, **options):
        (tmp_path / "plan.csv").write_bytes(plan if isinstance(plan, bytes) else plan.encode())
        files = fabric_documents(FabricOptions(plan=str(tmp_path / "plan.csv"), **options))
        return diagnose_documents([*files, Document.of("now", topology.ibnetdiscover())])

    return diagnosis


def rails(hosts=4, adapters=4):
    topology = Topology()
    spine = topology.switch("spine01", adapters)
    for rail in range(adapters):
        leaf = topology.switch(f"leaf{rail + 1:02}", hosts + 1)
        topology.link(leaf, hosts + 1, spine, rail + 1)
        for host in range(1, hosts + 1):
            topology.link(topology.host(f"gpu{host}-{rail}", f"gpu{host} mlx5_{rail}"), 1, leaf, host)
    return topology


def ring(switches=6):
    topology = Topology()
    names = [topology.switch(f"sw{n}", 3) for n in range(switches)]
    for index, name in enumerate(names):
        topology.link(topology.host(f"node{index}"), 1, name, 1)
        topology.link(name, 2, names[index - 1], 3)
    return topology


def torus(side=4):
    """Every third switch has no hosts, which makes it look like a spine."""
    topology = Topology()
    names = [topology.switch(f"sw{n:02}", 8) for n in range(side * side)]
    for index, name in enumerate(names):
        topology.link(name, 1, names[index - index % side + (index + 1) % side], 2)
        topology.link(name, 3, names[(index + side) % len(names)], 4)
        for port in (5, 6) if index % 3 else ():
            topology.link(topology.host(f"node{index}{port}"), 1, name, port)
    return topology


def with_leaves_filled_unevenly():
    topology = two_levels(leaves=5, hosts_per_leaf=6)
    for leaf, port in (("leaf01", 6), ("leaf03", 5), ("leaf03", 6)):
        topology.cut(leaf, port)
    return topology


def with_both_adapters_of_a_host_on_one_leaf():
    topology = two_levels(leaves=6, hosts_per_leaf=3)
    for index in range(18):
        topology.devices[f"node{index + 1:03}"].description = f"gpu{index // 2} mlx5_{index % 2}"
    return topology


def with_a_storage_switch():
    topology = two_levels(hosts_per_leaf=3, spare_ports=1)
    switch = topology.switch("io1", 8)
    for port in (1, 2):
        topology.link(topology.host(f"oss{port}"), 1, switch, port)
        topology.link(switch, 6 + port, f"spine0{port}", 9)
    return topology


def with_a_host_on_a_spine():
    topology = two_levels(spare_ports=1)
    topology.link(topology.host("manager"), 1, "spine01", 9)
    return topology


def with_a_half_filled_last_leaf():
    topology = two_levels()
    for port in (3, 4, 6, 8):
        topology.cut("leaf04", port)
    return topology


@pytest.mark.parametrize(
    "build",
    [
        two_levels,
        lambda: three_levels(3, 4),
        rails,
        ring,
        torus,
        with_leaves_filled_unevenly,
        with_both_adapters_of_a_host_on_one_leaf,
        with_a_storage_switch,
        with_a_host_on_a_spine,
        with_a_half_filled_last_leaf,
    ],
)
def test_sound_designs_raise_nothing(build):
    assert by_pattern(build()).verdict is Verdict.HEALTHY


@pytest.mark.parametrize(
    ("topology", "switch", "port"),
    [
        (three_levels(3, 4), "agg02-03", 6),
        (three_levels(2, 4), "agg02-03", 6),
        (two_levels(spare_ports=2), "leaf04", 8),
        (two_levels(leaves=6, spines=1), "leaf03", 5),
    ],
)
def test_a_missing_uplink_is_named_by_both_ports(topology, switch, port):
    far, far_port = topology.cut(switch, port)
    diagnosis = by_pattern(topology)
    assert named(diagnosis) == [("topology.link-missing", [f"{switch} port {port} <-> {far} port {far_port}"])]
    assert alarms(diagnosis)


def test_two_crossed_uplinks():
    topology = two_levels(leaves=6)
    topology.swap(("leaf02", 5), ("leaf03", 7))
    ((name, subjects),) = named(by_pattern(topology))
    assert (name, sorted(each[:13] for each in subjects)) == ("topology.miswired", ["leaf02 port 5", "leaf03 port 7"])


def test_two_adapters_of_a_host_on_each_others_rails():
    topology = rails()
    topology.swap(("gpu2-0", 1), ("gpu2-3", 1))
    diagnosis = by_pattern(topology)
    assert (alarms(diagnosis), diagnosis.findings[0].hosts) == (["topology.miswired"], ("gpu2",))
    assert diagnosis.findings[0].fix.startswith("Exchange the cables of gpu2 mlx5_")


def test_a_host_that_numbers_its_adapters_differently_is_on_its_rails():
    topology = rails()
    for rail in range(4):
        topology.devices[f"gpu2-{rail}"].description = f"gpu2 mlx5_{rail + 1}"
    assert not faults(by_pattern(topology))


@pytest.mark.parametrize("switch", ["leaf02", "spine01"])
def test_a_dead_switch_is_one_finding(against, switch):
    topology = two_levels()
    topology.remove(switch)
    expected = [("topology.link-missing", [switch])]
    assert named(by_pattern(topology)) == expected
    assert named(against(table(two_levels()), topology)) == expected
    assert named(diagnosis_of(two_levels().ibnetdiscover(), topology.ibnetdiscover())) == expected


PLANS = {
    "plain": table(two_levels()),
    "no header": table(two_levels(), ""),
    "a spreadsheet": "\ufeffRack 7 cabling;;;;\r\n;;;;\r\n"
    + table(two_levels(), "Label;Source Device;Source Port;Destination Device;Destination Port", 'c1;"{}";Port {};"{}";{}.0').upper().replace("\n", "\r\n;;;;\r\n"),
    "UTF-16 with tabs": table(two_levels(), "Switch\tPort\tPeer\tPeer port", "{}\t{}\t{}\t{}").encode("utf-16"),
    "columns in any order": table(two_levels(), "EndPort,StartDevice,StartPort,EndDevice", "{3:.1E},{0},{1},{2}"),
    "ibnetdiscover": two_levels().ibnetdiscover(),
    "ibsim": two_levels().net_file(),
}  # fmt: skip


@pytest.mark.parametrize("form", PLANS)
def test_a_plan_says_which_cable_to_move_where(against, form):
    topology = two_levels()
    healthy = against(PLANS[form], topology)
    assert (healthy.verdict, healthy.not_checked) == (Verdict.HEALTHY, ())
    topology.swap(("node007", 1), ("node011", 1))
    (found,) = against(PLANS[form], topology).findings
    assert (found.id, found.hosts) == ("topology.miswired", ("node007", "node011"))
    assert found.fix == (
        "Move the cable of node007 mlx5_0/1 from leaf03 port 3 to leaf02 port 3, "
        "and that of node011 mlx5_0/1 the other way."
    )


def test_a_cable_in_a_spare_port_is_one_move(against):
    topology = two_levels(spare_ports=1)
    topology.link("leaf02", 9, *topology.cut("leaf02", 3))
    (found,) = against(PLANS["plain"], topology).findings
    assert found.fix == "Move the cable of node007 mlx5_0/1 from leaf02 port 9 to leaf02 port 3."


def test_a_narrow_uplink_outranks_errors_on_a_hosts_link():
    topology = two_levels()
    topology.set_rate("leaf03", 5, "1xEDR")
    errors = "#warn: counter SymbolErrors = 65535 (threshold 10) lid 4 port 1"
    assert alarms(diagnosis_of(topology.ibnetdiscover(), errors)) == ["link.width-degraded", "link.errors"]


def test_a_plans_evidence_points_into_the_file(against, tmp_path):
    topology = two_levels()
    topology.cut("leaf04", 4)
    diagnosis = against(PLANS["plain"], topology)
    assert named(diagnosis) == [("topology.link-missing", ["leaf04 port 4 <-> node016"])]
    quote = diagnosis.findings[0].evidence[-1]
    assert (quote.source, PLANS["plain"].split("\n")[quote.line - 1]) == (str(tmp_path / "plan.csv"), quote.text)


def test_a_row_without_its_switch_port_takes_any_and_accuses_none(against):
    plan, topology = PLANS["plain"].replace("leaf01,1,", "leaf01,#REF!,"), two_levels()
    assert (against(plan, topology).findings, against(plan, topology).not_checked) == ((), ())
    topology.cut("leaf01", 1)
    assert not alarms(against(plan, topology))


def test_the_pattern_still_judges_what_a_plan_leaves_out(against):
    plan, topology = "\n".join(row for row in PLANS["plain"].split("\n") if "leaf03" not in row), two_levels()
    topology.cut("leaf03", 5)
    assert named(against(plan, topology)) == [("topology.link-missing", ["leaf03 port 5 <-> spine01 port 5"])]


def test_a_cable_that_the_plan_lacks(against):
    topology = two_levels(spare_ports=1)
    topology.link("leaf01", 9, "spine02", 9)
    assert named(against(PLANS["plain"], topology)) == [("topology.miswired", ["leaf01 port 9 <-> spine02 port 9"])]


def test_a_plan_for_other_names_is_not_checked_until_a_map_gives_them(against, tmp_path):
    topology, plan = two_levels(), PLANS["plain"].replace("leaf", "edge").replace("spine", "core")
    unmatched = against(plan, topology)
    assert (faults(unmatched), unmatched.verdict) == ([], Verdict.UNDECIDED)
    names = "".join(f'{each.guid:#x} "{name}"\n' for name, each in topology.devices.items() if each.is_switch)
    (tmp_path / "map").write_text(names.replace("leaf", "edge").replace("spine", "core"))
    assert against(plan, topology, node_name_map=str(tmp_path / "map")).verdict is Verdict.HEALTHY


@pytest.mark.parametrize(
    ("plan", "message"), [("", "no cables"), ("name,age\nx,3\n", "no cables"), (b"PK\x03\x04", "as CSV")]
)
def test_a_file_that_is_no_plan_is_refused(against, plan, message):
    with pytest.raises(InputError, match=message):
        against(plan, two_levels())


def test_the_changes_between_two_scans():
    topology = two_levels(leaves=5, spare_ports=1)
    before = by_pattern(topology).cluster.fabric
    assert fabric_changes(before, before) == []
    topology.swap(("node001", 1), ("node005", 1))
    topology.cut("leaf03", 5)
    topology.set_rate("leaf04", 1, "4xFDR")
    topology.link(topology.host("login"), 1, "leaf01", 9)
    topology.remove("leaf05")
    changes = fabric_changes(before, by_pattern(topology).cluster.fabric)
    assert {(each.kind.value, each.subject, each.after) for each in changes} == {
        ("lost", "leaf03 port 5 <-> spine01 port 5", ""),
        ("lost", "leaf05", ""),
        ("moved", "node001 mlx5_0/1", "leaf02 port 1"),
        ("moved", "node005 mlx5_0/1", "leaf01 port 1"),
        ("slowed", "leaf04 port 1 <-> node013 mlx5_0/1", "56 Gb/s (4X FDR)"),
        ("new", "leaf01 port 9 <-> login mlx5_0/1", "100 Gb/s (4X EDR)"),
    }
