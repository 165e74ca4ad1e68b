"""The sweep against a stand-in for libibumad."""

import ctypes
import errno
from collections import deque
from pathlib import Path
from types import SimpleNamespace

import pytest

from ibdoctor import InputError, Verdict, diagnose
from ibdoctor.capture.fabric import umad
from ibdoctor.capture.fabric.lock import turn_to_sweep
from ibdoctor.capture.fabric.pump import Pump
from ibdoctor.model.documents import Document
from ibdoctor.model.rates import Speed
from ibdoctor.model.sweeping import FabricOptions
from ibdoctor.workflows.fabric import fabric_documents
from tests.fabric.fake_umad import DIRECTED, PERFORMANCE, FakeUmad
from tests.fabric.garbling import Damage, sweep_survives
from tests.lab.topologies import two_levels
from tests.support import alarms, diagnosis_of, faults, finding

NODE007 = "leaf02 port 3 <-> node007 mlx5_0/1"


@pytest.fixture
def fabric(monkeypatch):
    # The stand-in loses nothing by chance, so the extra packets would only cost time.
    monkeypatch.setattr("ibdoctor.capture.fabric.losses._PACKETS_FOR_ALL_CABLES", 0)
    return FakeUmad(two_levels(), monkeypatch)


def subjects(diagnosis, name):
    return [each.label for each in finding(diagnosis, name).subjects]


def test_every_packet_is_a_get(monkeypatch):
    fabric = FakeUmad(two_levels(rate="4xFDR10"), monkeypatch)
    fabric.deaf.add(("node007", 1))
    fabric.documents(resample=0.01)
    assert {mad[1] for mad in fabric.sent} == {0x01, 0x03, 0x04, 0x0A, 0x81}
    assert {mad[3] for mad in fabric.sent} == {0x01}


@pytest.mark.parametrize(("options", "smps", "counters"), [({}, 4, 22), ({"smps": 2, "counter_queries": 5}, 2, 5)])
def test_packets_in_flight_are_capped(fabric, options, smps, counters):
    fabric.documents(**options)
    assert (fabric.most_in_flight[DIRECTED], fabric.most_in_flight[PERFORMANCE]) == (smps, counters)


def test_a_loss_halves_the_packets_in_flight():
    flying, counts = deque(), []

    def send(transaction, target, *_):
        flying.append((target == 0, 0, transaction, b"data"))
        counts.append(len(flying))
        return 0

    def ask(target):
        yield 1, target, 0, 0, 0

    Pump(SimpleNamespace(receive=lambda _: flying.popleft()), send, 4).run(map(ask, range(100)))
    assert (counts[:4], set(counts[4:30]), counts[-1]) == ([1, 2, 3, 4], {2}, 4)


def test_a_host_whose_cable_loses_most_packets_is_not_blamed_as_well(fabric):
    text = fabric.text().replace('"leaf02"\n', '"leaf02"\nlossy 3 lost 3 of 3 management packets\n')
    stopped = text.replace('"node007 mlx5_0"\n', '"node007 mlx5_0"\nstopped 0 gave its GUID\n')
    assert alarms(diagnosis_of(stopped)) == ["link.errors"]
    assert alarms(diagnosis_of(stopped.replace("lossy 3", "lossy 4"))) == ["sm.node-unresponsive", "link.errors"]


def test_one_packet_at_a_time_while_the_manager_discovers(fabric):
    fabric.managers["node001"] = 1
    assert "still discovering" in finding(fabric.diagnosis(), "sm.missing").summary
    assert fabric.most_in_flight[DIRECTED] == 1


@pytest.mark.parametrize("speed", ["QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"])
def test_every_speed_is_decoded_and_is_healthy_by_itself(fabric, speed):
    fabric.topology = two_levels(rate=f"4x{speed}")
    diagnosis = fabric.diagnosis()
    assert {(link.speed, link.lanes) for link in diagnosis.cluster.fabric.links} == {(Speed[speed], 4)}
    assert diagnosis.verdict is Verdict.HEALTHY


def test_a_link_below_what_both_ends_enable_is_proven_and_an_uplink_comes_first(fabric):
    fabric.topology.set_rate("leaf02", 3, "4xSDR")
    fabric.topology.set_rate("leaf03", 5, "4xFDR")
    diagnosis = fabric.diagnosis()
    assert finding(diagnosis, "link.speed-degraded").confidence.value == "proven"
    assert subjects(diagnosis, "link.speed-degraded") == ["leaf03 port 5 <-> spine01 port 5", NODE007]


def test_a_slower_adapter_is_no_fault(fabric):
    fabric.topology.set_rate("leaf02", 3, "4xFDR")
    fabric.best["node007"] = "4xFDR"
    assert not faults(fabric.diagnosis())


def test_a_speed_that_no_link_reaches_is_no_evidence(fabric):
    fabric.topology.rate = "4xHDR"
    assert not faults(fabric.diagnosis())


def test_a_slow_batch_gets_the_switchs_side(fabric):
    fabric.topology = two_levels(rate="4xFDR")
    for name, device in fabric.topology.devices.items():
        if device.is_switch:
            device.device_id, fabric.firmware[name] = 0xC738, (9, 2, 8000)
        elif name > "node004":
            device.device_id = 0x101B
            fabric.topology.set_rate(name, 1, "4xSDR")
    diagnosis = fabric.diagnosis()
    assert alarms(diagnosis) == ["link.incompatible-ends", "link.speed-degraded"]
    assert "12 links between ConnectX-6 and SwitchX with firmware 9.2.8000" in diagnosis.findings[0].summary


@pytest.mark.parametrize(("best", "expected"), [("4xHDR", ["link.width-degraded"]), ("2xHDR", [])])
def test_two_lanes_are_a_fault_only_where_four_are_enabled(fabric, best, expected):
    fabric.topology = two_levels(rate="4xHDR")
    fabric.topology.set_rate("leaf02", 3, "2xHDR")
    fabric.best["node007"] = best
    assert alarms(fabric.diagnosis()) == expected


@pytest.mark.parametrize(("state", "expected"), [(3, ["sm.multiple-masters"]), (2, [])])
def test_a_second_manager_is_a_fault_only_as_master(fabric, state, expected):
    fabric.managers["node009"] = state
    assert faults(fabric.diagnosis()) == expected


@pytest.mark.parametrize(("version", "expected"), [((15, 1000, 10), ["leaf03"]), ((15, 2010, 3118), [])])
def test_a_switch_with_older_firmware_is_an_outlier(fabric, version, expected):
    fabric.firmware = dict.fromkeys(fabric.topology.devices, (15, 2010, 3118)) | {"leaf03": version}
    found = [each for each in fabric.diagnosis().findings if each.id == "switch.firmware-mismatch"]
    assert [subject.label for each in found for subject in each.subjects] == expected


def test_a_wide_counter_is_a_total_until_an_earlier_scan_makes_it_a_rate(fabric):
    fabric.wide_counts["leaf02", 3] = 65535
    earlier = Document.of("earlier", fabric.text())
    total = finding(fabric.diagnosis(), "link.errors")
    assert (total.severity.value, total.confidence.value) == ("warning", "likely")
    assert "maximum" not in total.summary
    fabric.wide_counts["leaf02", 3] += 5000
    rate = finding(fabric.diagnosis(earlier), "link.errors")
    assert (rate.severity.value, rate.confidence.value) == ("error", "proven")
    assert "grew by 5,000" in rate.summary


def test_a_switch_behind_a_deaf_port_is_reached_by_another_route(fabric):
    fabric.deaf.add(("spine01", 1))
    diagnosis = fabric.diagnosis()
    assert len(diagnosis.cluster.fabric.links) == 32
    assert alarms(diagnosis) == ["link.errors"]
    assert subjects(diagnosis, "link.errors") == ["leaf01 port 5 <-> spine01 port 1"]


def test_key_protection_is_not_checked_and_not_dead(fabric):
    fabric.mkeys = {name: 0xC0FFEE for name in fabric.topology.devices if name != "node002"}
    diagnosis = fabric.diagnosis()
    assert not faults(diagnosis)
    assert diagnosis.verdict is Verdict.UNDECIDED
    assert any("--mkey-file" in gap.because for gap in diagnosis.not_checked)


@pytest.mark.parametrize("step", [0, 1], ids=["one key", "a key for each port"])
def test_keys_come_from_a_file_and_are_neither_guessed_nor_stored(fabric, tmp_path, step):
    devices = fabric.topology.devices
    guids = {name: device.guid + (not device.is_switch) for name, device in devices.items()}
    fabric.mkeys = {name: 0xC0FFEE00 + step * fabric.lids[name] for name in devices}
    (tmp_path / "guid2mkey").write_text(
        "".join(f"{guids[name]:#018x} {key:#018x}\n\n" for name, key in fabric.mkeys.items())
    )
    cables = ((name, port, *cable[:2]) for name, device in devices.items() for port, cable in device.cables.items())
    (tmp_path / "neighbors").write_text(
        "".join(f"{guids[a]:#018x}:{p} {guids[b]:#018x}:{q}\n" for a, p, b, q in cables)
    )
    text = fabric.text(mkeys=str(tmp_path / "guid2mkey"))
    assert diagnosis_of(text).verdict is Verdict.HEALTHY
    assert len(diagnosis_of(text).cluster.fabric.links) == 32
    assert "c0ffee" not in text.lower()
    assert not fabric.wrong_keys


def test_a_file_without_keys_is_refused_before_any_packet(fabric, tmp_path):
    (tmp_path / "keys").write_text("nothing\n")
    with pytest.raises(InputError, match="holds no keys"):
        fabric.documents(mkeys=str(tmp_path / "keys"))
    assert not fabric.sent


def test_each_subnet_is_swept_once_or_the_port_that_is_named(fabric):
    topology = fabric.topology
    topology.link(topology.host("second"), 1, topology.host("storage"), 1)
    fabric.lids |= {"second": 100, "storage": 101}
    fabric.local = ("node002", "node003", "second")
    assert [each.name for each in fabric.documents()] == ["fabric-mlx5_0-1.txt", "fabric-mlx5_2-1.txt"]
    assert [each.name for each in fabric.documents(ports=("mlx5_1",))] == ["fabric-mlx5_1-1.txt"]
    assert "there is mlx5_0/1, mlx5_1/1" in fabric.documents(ports=("mlx5_9/1",))[0].because


def test_a_sweep_from_a_port_with_no_link_says_so(fabric):
    fabric.topology.cut("node002", 1)
    assert alarms(fabric.diagnosis()) == ["link.down"]


def test_no_port_and_no_permission_each_say_which(fabric):
    fabric.open_error = errno.EACCES
    assert "run as root" in fabric.documents()[0].because
    fabric.local = ()
    assert "no InfiniBand port" in fabric.documents()[0].because


def test_no_library_says_what_to_install(monkeypatch):
    def absent(name, **_):
        raise OSError(f"{name}: cannot open shared object file")

    umad.library.cache_clear()
    monkeypatch.setattr(ctypes, "CDLL", absent)
    (gap,) = fabric_documents(FabricOptions(sweep=True))
    assert gap.requested
    assert "install libibumad" in gap.because


def test_a_subnet_has_one_sweep_at_a_time():
    port = umad.LocalPort("mlx5_0", 1, 1, id(object), 4, 1, 0, ())
    with turn_to_sweep(port), pytest.raises(InputError, match="another sweep"), turn_to_sweep(port, patience=0):
        pass
    with turn_to_sweep(port, patience=0):
        pass


def test_a_description_cannot_forge_lines(fabric):
    fabric.topology.devices["node007"].description = 'x"\nmanager MASTER\n### ibdoctor end status=0\x1b[2J'
    text = fabric.text()
    assert "\x1b" not in text
    assert diagnosis_of(text).verdict is Verdict.HEALTHY


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param([Damage(38, 1, 96, 1)], id="a switch with cables says that all its ports are down"),
        pytest.param([Damage(4, 1, 100, 1), Damage(7, 3, 68, 0)], id="every switch claims to be entered by port 1"),
        pytest.param([Damage(21, 1, 92, 255), Damage(22, 1, 79, None), Damage(49, 1, 106, 1)], id="endless key tables"),
        pytest.param([Damage(3, 1, 83, None)], id="a new GUID in every answer"),
    ],
)
def test_wrong_answers_neither_break_the_sweep_nor_keep_it_going(damage):
    sweep_survives(*damage)


def test_a_damaged_or_newer_sweep_is_not_called_healthy(fabric):
    text = fabric.text()
    for changed, because in (
        (text[: text.index("\nswitch", len(text) // 2)], "cut off"),
        (text.replace("port 3 of", "port x of", 1), "damaged"),
        (text.replace("format=1", "format=2"), "newer"),
    ):
        diagnosis = diagnosis_of(changed)
        assert diagnosis.verdict is Verdict.UNDECIDED
        assert any(because in gap.because for gap in diagnosis.not_checked)


def test_a_sweep_in_format_1_stays_readable():
    diagnosis = diagnose(Path(__file__).with_name("sweep-format-1.txt"))
    assert set(alarms(diagnosis)) == {"link.errors", "sm.node-unresponsive"}
    assert len(diagnosis.cluster.fabric.links) == 5
