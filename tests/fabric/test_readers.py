"""The fabric-wide tools, as people paste them."""

import re
import textwrap

import pytest

from ibdoctor import Verdict
from tests.lab.topologies import two_levels
from tests.support import alarms, comes_first, diagnosis_of, faults, fires, silent

HEADING = "Switch: 0x0002c90300aa0010 MF0;leaf-a:SX6036/U1:"
GOOD = '   7    {0}[  ] ==( 4X       14.0625 Gbps Active/  LinkUp)==>      2{0}    1[  ] "cn0{0} HCA-1" ( )'
SLOW = (
    '   7    4[  ] ==( 4X          10.0 Gbps Active/  LinkUp)==>      24    1[  ] "cn04 HCA-1" ( Could be 14.0625 Gbps)'
)
DOWN = '   7    5[  ] ==(                Down/ Polling)==>             [  ] "" ( )'
LINKS = "\n".join([HEADING, *map(GOOD.format, (1, 2, 3)), SLOW, DOWN])
ERRORS = """
Errors for 0x2c90300aa0010 "MF0;leaf-a:SX6036/U1"
   GUID 0x2c90300aa0010 port ALL: [SymbolErrorCounter == 65535] [PortXmitWait == 91234]
   GUID 0x2c90300aa0010 port 2: [SymbolErrorCounter == 65535] [LinkErrorRecoveryCounter == 3] [PortXmitWait == 91234]
## Summary: 5 nodes checked, 1 bad nodes found
"""
ENCLOSURE = """
=================================================
rack4-leaf
=================================================
GUID               | 0x0002c90300aa0010
-------------------------------------------------
PSU0 status        | OK
     DC power      | {power}
     fan status    | {power}
-------------------------------------------------
temperature (C)    | {heat}
max temp (C)       | {heat}
warn threshold (C) | 95/105 (low/high)
-------------------------------------------------
fan status         | {fan}
fan#1 (rpm)        | 6100
"""


def labels(found):
    return [each.label for each in found.subjects]


def wrapped(text):
    return "\n".join(piece for line in text.split("\n") for piece in textwrap.wrap(line, 60, break_on_hyphens=False))


AS_PASTED = [
    str,
    wrapped,
    lambda text: "\n".join("> " + line for line in text.split("\n")),
    lambda text: "\r\n\r\n".join(" ".join(line.split()) for line in text.split("\n")),
]


@pytest.mark.parametrize("pasted", AS_PASTED)
def test_iblinkinfo_names_a_slow_link_by_both_ends(pasted):
    diagnosis = diagnosis_of(pasted(LINKS))
    assert alarms(diagnosis) == ["link.speed-degraded"]
    assert labels(diagnosis.findings[0]) == ["leaf-a port 4 <-> cn04 HCA-1/1"]


@pytest.mark.parametrize("pasted", AS_PASTED)
def test_ibqueryerrors_joins_the_links(pasted):
    found = fires("link.errors", pasted(LINKS + ERRORS))
    assert (labels(found), found.severity.value) == (["leaf-a port 2 <-> cn02 HCA-1/1"], "warning")


@pytest.mark.parametrize("pasted", [*AS_PASTED, lambda text: text.replace("\t", "")])
def test_ibnetdiscover_gives_every_cable(pasted):
    diagnosis = diagnosis_of(pasted(two_levels().ibnetdiscover()))
    fabric = diagnosis.cluster.fabric
    assert (len(fabric.switches), len(fabric.links), diagnosis.verdict) == (6, 32, Verdict.HEALTHY)
    assert {switch.name: switch.tier for switch in fabric.switches if switch.tier > 1} == {"spine01": 2, "spine02": 2}


def test_one_grepped_line_is_enough():
    assert labels(comes_first("link.speed-degraded", SLOW)) == ["switch at LID 7 port 4 <-> cn04 HCA-1/1"]
    comes_first("link.width-degraded", '[3]\t"H-0002c90300bb0010"[1](2c90300bb0011)\t# "cn03 HCA-1" lid 9 1xFDR')
    comes_first("link.errors", "GUID 0x2c90300aa0010 port 9: [SymbolErrors == 65535] [RcvErrors == 12]")
    comes_first("link.disabled", DOWN.replace(" Polling", "Disabled"), confidence="possible")
    comes_first("sm.missing", GOOD.format(1).replace("Active", "Initialize"))


def test_unused_ports_and_waits_are_no_faults():
    assert not faults(diagnosis_of(LINKS.replace(SLOW, GOOD.format(4))))
    assert not faults(diagnosis_of(DOWN))
    assert not faults(diagnosis_of("GUID 0x2c90300aa0010 port 9: [PortXmitWait == 9912345] [LinkDownedCounter == 2]"))


def test_a_claim_with_a_width_that_nothing_uses_is_not_believed():
    silent("link.speed-degraded", SLOW.replace("( Could be", "(Could be 12X Could be"))


def test_a_grepped_line_is_not_given_to_the_heading_of_another_switch():
    found = fires("link.speed-degraded", HEADING, GOOD.format(1), SLOW.replace("   7 ", "   8 "))
    assert labels(found)[0].startswith("switch at LID 8 ")


def test_a_listing_that_is_cut_off_proves_nothing_missing():
    text = two_levels().ibnetdiscover()
    assert not faults(diagnosis_of(text[: text.index('"leaf03" base port') + 400]))


def test_the_same_listing_twice_is_one_fabric():
    diagnosis = diagnosis_of(*[two_levels().ibnetdiscover()] * 2)
    assert (len(diagnosis.cluster.fabric.links), faults(diagnosis)) == (32, [])


def test_two_subnets_may_use_the_same_lids():
    text = two_levels().ibnetdiscover()
    other = text.replace("7cfe9003", "7cfe9004").replace("2c903", "2c904")
    assert len(silent("subnet.duplicate-lid", text, other).cluster.fabric.subnets) == 2
    fires("subnet.duplicate-lid", text.replace("lid 5 ", "lid 4 "))


def test_ibnetdiscover_ports():
    line = "SW     7  4 0x0002c90300aa0010 {} - CA    24  1 0x0002c90300bb0041 ( 'leaf-a ' - 'cn04 HCA-1' )"
    assert labels(fires("link.width-degraded", line.format("1x FDR"))) == ["leaf-a port 4 <-> cn04 HCA-1/1"]
    silent("link.width-degraded", line.format("2x HDR"))


def test_ibswitches_and_ibhosts():
    fabric = diagnosis_of(
        'Switch\t: 0x0002c90300aa0010 ports 36 "SwitchX -  Mellanox Technologies" base port 0 lid 7 lmc 0',
        'Switch\t: 0x0002c90300aa0020 ports 36 "SwitchX -  Mellanox Technologies" base port 0 lid 8 lmc 0',
        'Ca\t: 0x0002c90300bb0040 ports 2 "cn04 HCA-1"',
    ).cluster.fabric
    assert [node.name for node in fabric.nodes()] == ["switch 0x0002c90300aa0010", "switch 0x0002c90300aa0020", "cn04"]


def test_a_silent_counter_agent_is_not_a_clean_port():
    warning = "ibwarn: [77] print_errors: IB_GSI_PORT_COUNTERS query failed on cn04 mlx5_0, Lid 24 port 1"
    assert labels(fires("sm.node-unresponsive", warning, "## Summary: 5 nodes checked, 0 bad nodes found")) == [
        "cn04 mlx5_0/1"
    ]
    assert diagnosis_of("## Summary: 5 nodes checked, 0 bad nodes found").verdict is Verdict.HEALTHY


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('Unexpected actual link speed 2.5 (enable_speed1="2.5 or 14", enable_speed2="2.5 or 14" therefore final speed should be 14)', "link.speed-degraded"),
        ('Unexpected actual link width 1x (enable_width1="1x or 4x", enable_width2="1x or 4x" therefore final width should be 4x)', "link.width-degraded"),
        ("Link logical state is INI", "sm.missing"),
    ],
)  # fmt: skip
def test_ibdiagnets_links(line, expected):
    found = comes_first(expected, f"-E- Link: cn04/mlx5_0/P1<-->S0002c90300aa0010/N0002c90300aa0010/P14 - {line}")
    assert labels(found) == ["switch 0x0002c90300aa0010 port 14 <-> cn04 mlx5_0/1"]


def test_ibdiagnets_counters():
    port = (
        "Port=1 Lid=0x0018 GUID=0x0002c90300bb0041 Device=4119 Port Name=cn04/mlx5_0/P1\n-----\nsymbol_error_counter={}"
    )
    assert labels(fires("link.errors", port.format("0x0000ffff"))) == ["cn04 mlx5_0/1"]
    silent("link.errors", port.format("0x00000000"))


OLD_ERRORS = """
#warn: counter SymbolErrors = 65535 \t(threshold 10) lid 4 port 255
Error check on lid 4 (rack2 (top) leaf) port all:  FAILED
#warn: counter RcvSwRelayErrors = 300 \t(threshold 100) lid 4 port 7
#warn: counter SymbolErrors = 65535 \t(threshold 10) lid 4 port 7
Error check on lid 4 (rack2 (top) leaf) port 7:  FAILED
## Summary: 9 nodes checked, 0 bad nodes found
##          16 ports checked, 1 ports have errors beyond threshold
"""


@pytest.mark.parametrize("pasted", [*AS_PASTED, lambda text: re.sub(r"(?<=\d\)) lid .*", "", text)])
def test_ibcheckerrors_names_the_port_and_quotes_the_counter(pasted):
    found = comes_first("link.errors", pasted(OLD_ERRORS))
    assert labels(found) == ["rack2 (top) leaf port 7"]
    assert "SymbolErrors" in found.evidence[0].text


def test_one_line_of_the_old_scripts_is_enough():
    warning = "#warn: counter SymbolErrors = 65535 (threshold 10) lid 4 port 1"
    assert labels(comes_first("link.errors", warning)) == ["LID 4 port 1"]
    assert labels(fires("link.errors", two_levels().ibnetdiscover(), warning)) == ["leaf01 port 1 <-> node001 mlx5_0/1"]
    assert labels(comes_first("link.width-degraded", "#warn: Link configured as 1X  lid 4 port 9")) == [
        "switch at LID 4 port 9"
    ]
    silent("link.errors", "#warn: counter RcvSwRelayErrors = 300 (threshold 100) lid 4 port 7")


def test_a_summary_that_counts_errors_is_not_clean():
    assert diagnosis_of(OLD_ERRORS[OLD_ERRORS.index("##") :]).verdict is Verdict.UNDECIDED


@pytest.mark.parametrize("pasted", AS_PASTED)
@pytest.mark.parametrize(
    ("port", "label"),
    [
        ("lid=0x0007 guid=0x0002c90300aa0010 dev=48438 Port=33", "switch 0x0002c90300aa0010 port 33"),
        ("lid=0x0007 guid=0x0002c90300aa0010 dev=48438 leaf-a/U1/P33", "leaf-a port 33"),
        ('"leaf-a" lid=0x0007 guid=0x0002c90300aa0010 dev=48438 Port=33', "leaf-a port 33"),
    ],
)
def test_the_counters_of_ibdiagnet_1(port, label, pasted):
    report = f"-W- {port}\n      Performance Monitor counter : Value\n      symbol_error_counter : 0xffff (overflow)"
    found = comes_first("link.errors", pasted(report))
    assert (labels(found), "0xffff" in found.evidence[0].text) == ([label], True)
    silent("link.errors", pasted(report.replace("symbol_error_counter", "vl15_dropped")))


@pytest.mark.parametrize(
    ("fault", "expected"),
    [("PHY=1x", "link.width-degraded"), ("SPD=2.5", "link.speed-degraded"), ("LOG=INI", "sm.missing")],
)
def test_the_links_of_ibdiagnet_1(fault, expected):
    found = comes_first(
        expected,
        "-I- Links With links speed != 10 (as set by -ls option)",
        f'-W- link with {fault} found at direct path "1,9"',
        "From: a Switch PortGUID=0x0002c90300aa0010 Port=9",
        "To:   a HCA    PortGUID=0x0002c90300bb0041 Port=1",
    )
    assert labels(found) == ["switch 0x0002c90300aa0010 port 9 <-> adapter 0x0002c90300bb0041"]


@pytest.mark.parametrize("pasted", AS_PASTED)
def test_a_port_that_ibdiagnet_1_finds_too_slow_for_its_group(pasted):
    line = (
        "-W- Port cn04/P1 lid=0x0018 guid=0x0002c90300bb0041 dev=25218 can not join due to rate:2.5Gbps < group:10Gbps"
    )
    assert comes_first("ipoib.group-rate", pasted(line)).hosts == ("cn04",)


@pytest.mark.parametrize(
    ("change", "expected"),
    [({}, []), ({"power": "ERROR"}, ["switch.power"]), ({"fan": "ERROR"}, ["switch.fan"]), ({"heat": 101}, ["switch.overheated"])],
)  # fmt: skip
def test_ibswinfo(change, expected):
    diagnosis = diagnosis_of(ENCLOSURE.format(**{"power": "OK", "fan": "OK", "heat": 60} | change))
    assert faults(diagnosis) == expected
    assert [labels(each) for each in diagnosis.findings] == [["rack4-leaf"]] * len(expected)
    assert diagnosis.cluster.tools == ("ibswinfo",)


def test_a_lid_in_a_job_log_resolves_to_its_host_and_switch_port():
    log = "[node001:4242:0:4242] ib_mlx5_log.c:171 Transport retry count exceeded on mlx5_0:1/IB (synd 0x15 vend 0x81 hw_synd 0/0) DCI QP 0x1 wqe[1]: SEND s-e [rqpn 0x2 rlid {}]"
    text = two_levels().ibnetdiscover()
    other = text.replace("7cfe9003", "7cfe9004").replace("2c903", "2c904").replace("node", "io").replace("leaf", "edge")
    found = fires("verbs.retry-exceeded", text, other, log.format(11))
    assert labels(found)[0] == "leaf02 port 3 <-> node007 mlx5_0/1"
    assert "unknown age" in found.summary
    elsewhere = diagnosis_of(text, other, log.format(11).replace("node001", "login1"))
    assert any("several subnets" in gap.because for gap in elsewhere.not_checked)
