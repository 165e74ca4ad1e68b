import pytest

from ibdoctor.checks.node.counters import judge_counters
from ibdoctor.model.evidence import Fact, Quote
from ibdoctor.model.hardware import CounterSample
from ibdoctor.model.observations import hints, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE
from tests.node.outputs import ibstat, mlxlink, perfquery, port
from tests.support import comes_first, diagnosis_of, faults, fires, silent


def ibstatus(rate):
    return f"Infiniband device 'mlx5_0' port 1 status:\n\tstate: 4: ACTIVE\n\tphys state: 5: LinkUp\n\trate: {rate}\n"


def judged(name, *counts, step=10, wide=False):
    samples = [
        CounterSample({name: Fact(count, Quote("test", n, str(count)))}, n * step, wide)
        for n, count in enumerate(counts, 1)
    ]
    return [(each.id, each.stance) for each in judge_counters(EVERYWHERE, samples)]


@pytest.mark.parametrize(
    ("name", "counts", "verdict"),
    [
        ("SymbolErrorCounter", (0, 0), []),
        ("SymbolErrorCounter", (3, 4), []),
        ("SymbolErrorCounter", (3, 400), [("link.errors", shows)]),
        ("SymbolErrorCounter", (900, 0), []),
        ("SymbolErrorCounter", (900, 50), [("link.errors", shows)]),
        ("SymbolErrorCounter", (40,), [("link.errors", hints)]),
        ("SymbolErrorCounter", (40, 40), [("link.old-counts", shows)]),
        ("SymbolErrorCounter", (65535, 65535), [("link.errors", suggests)]),
        ("LinkDownedCounter", (1, 2), []),
        ("LinkDownedCounter", (1, 5), [("link.flapping", shows)]),
        ("PortXmitWait", (4_000_000_000,), []),
        ("PortXmitWait", (0, 900_000_000), [("link.congestion", hints)]),
        ("PortRcvSwitchRelayErrors", (0, 5000), []),
    ],
)
def test_counters(name, counts, verdict):
    assert judged(name, *counts) == verdict


def test_growth_is_judged_as_a_rate():
    assert judged("SymbolErrorCounter", 0, 9, step=86_400) == []


def test_a_wide_counter_does_not_stop_at_16_bits():
    assert judged("SymbolErrorCounter", 65535, 65535, step=7200, wide=True) == [("link.old-counts", shows)]


def test_counters_go_to_the_port_with_their_lid():
    assert fires("link.errors", ibstat(), perfquery(SymbolErrorCounter=5000)).subjects[0].label == "mlx5_0/1"
    assert fires("link.errors", ibstat(), perfquery(9, SymbolErrorCounter=5000)).subjects[0].label == "LID 9/1"


def test_two_ports_counters_are_no_growth():
    silent("link.errors", perfquery(5), perfquery(6, SymbolErrorCounter=8))
    fires("link.errors", perfquery(5), perfquery(5, SymbolErrorCounter=8))


def test_only_the_corrected_error_rate_counts():
    fires("link.errors", mlxlink(more="Effective Physical BER : 3E-9\n"))
    silent("link.errors", mlxlink(more="Effective Physical BER : 15E-255\nRaw Physical BER : 2E-6\n"))


@pytest.mark.parametrize(
    ("reading", "is_fault"),
    [
        ("Temperature [C] : 84 [-5..75]", True),
        ("Temperature [C] : 54 [-5..75]", False),
        ("Rx Power Current [dBm] : 1.2,-40.000,1.1,0.9 [-10.41..6]", True),
        ("Rx Power Current [dBm] : 1.2,1.0,1.1,0.9,-40,-40,-40,-40 [-10.41..6]", False),
        ("Temperature [C] : 31 [0..0]", False),
    ],
)
def test_module_sensors(reading, is_fault):
    assert ("cable.module-fault" in faults(diagnosis_of(mlxlink(more=reading)))) is is_fault


def test_width():
    comes_first("link.width-degraded", ibstatus("25 Gb/sec (1X EDR)"))
    silent("link.width-degraded", ibstatus("100 Gb/sec (2X HDR)"))


def test_a_fast_adapter_on_a_slower_switch_is_no_fault():
    silent("link.speed-degraded", ibstat(port(rate=56), part=4123))
    fires("link.speed-degraded", "It is on an EDR switch.", ibstat(port(rate=56), part=4123))


def test_the_cable_holds_the_link_back():
    slow = ("It is on an EDR switch.", ibstat(port(rate=40)))
    comes_first("cable.too-slow", *slow, mlxlink(speed="IB-QDR", cable="QDR,SDR"))
    silent("cable.too-slow", *slow, mlxlink(speed="IB-QDR"))


def test_a_port_limited_by_its_own_setting():
    comes_first("link.incompatible-ends", ibstat(port(rate=10)), mlxlink(speed="IB-SDR", enabled="SDR"))


def test_an_ethernet_cable():
    part = "Vendor Part Number : MCP1650-V002E26\n"
    fires("cable.ethernet-only", mlxlink(more=part), confidence="proven")
    silent("cable.ethernet-only", mlxlink(speed="200G", cable="200G_4X", enabled="200G_4X", more=part))


@pytest.mark.parametrize(("minutes_apart", "flaps"), [(1, True), (300, False)])
def test_a_port_that_keeps_leaving(minutes_apart, flaps):
    line = "Mar 03 {:02}:{:02}:00 118204 [7F2A1700] 0x02 -> drop_mgr_remove_port: Removed port with GUID:0x0c42a10300b10001 LID range [7, 7] of node:cn07 mlx5_0"
    diagnosis = diagnosis_of(*(line.format(*divmod(n * minutes_apart, 60)) for n in range(4)))
    assert [each.hosts for each in diagnosis.findings if each.id == "link.flapping"] == [("cn07",)] * flaps


def test_an_old_total_on_a_port_that_nobody_doubts():
    sample = CounterSample({"SymbolErrorCounter": Fact(65535, Quote("test", 1, "65535"))}, time=10)
    assert [each.id for each in judge_counters(EVERYWHERE, [sample], is_suspect=False)] == ["link.old-counts"]


def test_a_port_set_to_one_lane():
    info = "PhysLinkState:...LinkUp\nLinkWidthEnabled:...{}\nLinkWidthActive:...1X"
    comes_first("link.incompatible-ends", info.format("1X"))
    silent("link.incompatible-ends", info.format("1X or 4X"))
