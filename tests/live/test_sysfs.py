import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibdoctor import diagnose
from ibdoctor.model.frames import frame
from ibdoctor.model.rates import Speed
from ibdoctor.readers.framed import _pieces
from tests.lab.nodes import Node
from tests.support import alarms, diagnosis_of, fires, silent

PORT = "/sys/class/infiniband/mlx5_0/ports/1"
LISTING = f"""\
$ grep . {PORT}/*
{PORT}/link_layer:InfiniBand
{PORT}/phys_state:5: LinkUp
{PORT}/rate:25 Gb/sec (1X EDR)
{PORT}/state:4: ACTIVE
grep: {PORT}/counters: Is a directory"""


def only_port(*texts):
    (host,) = diagnosis_of(*texts).cluster.hosts
    ((adapter, port),) = host.ports()
    return adapter, port


@pytest.mark.parametrize(
    "text",
    [
        LISTING,
        LISTING.partition("\n")[2],
        LISTING.replace("\n", "\r\n> "),
        LISTING.replace("rate:", "rate:\n"),
        LISTING.replace("/sys/class/", "/sys/devices/pci0000:3a/0000:3a:00.0/0000:3b:00.0/"),
        f"$ head {PORT}/*\n==> {PORT}/rate <==\n25 Gb/sec (1X EDR)\n\n==> {PORT}/state <==\n4: ACTIVE",
        f"$ cat {PORT}/{{state,rate}}\n4: ACTIVE\n25 Gb/sec (1X EDR)",
        f"$ cat {PORT}/state\n4: ACTIVE\n$ cat {PORT}/rate\n25 Gb/sec (1X EDR)",
        f'{{\n  "{PORT}/state": "4: ACTIVE\\n",\n  "{PORT}/rate": "25 Gb/sec (1X EDR)\\n"\n}}',
    ],
    ids=["grep", "no command", "quoted", "wrapped", "real path", "head", "braces", "cat", "json"],
)
def test_every_way_of_listing_gives_the_same_port(text):
    adapter, port = only_port(text)
    assert (adapter.name, port.number, port.speed.value, port.lanes.value) == ("mlx5_0", 1, Speed.EDR, 1)
    fires("link.width-degraded", text)


def test_the_rate_of_a_down_port_means_nothing():
    silent("link.width-degraded", LISTING.replace("4: ACTIVE", "1: DOWN").replace("5: LinkUp", "2: Polling"))


def test_an_unreadable_counter_is_unknown_and_not_zero():
    _, port = only_port(f"{PORT}/counters/symbol_error:N/A (no PMA)\n{PORT}/counters/link_downed:3")
    assert {name: fact.value for name, fact in port.samples[0].counts.items()} == {"LinkDownedCounter": 3}


def test_one_key_is_not_the_whole_table():
    assert only_port(LISTING, f"$ cat {PORT}/pkeys/0\n0xffff")[1].pkeys is None
    table = f"$ grep . {PORT}/pkeys/*\n{PORT}/pkeys/0:0x7fff\n{PORT}/pkeys/10:0x0000\n{PORT}/pkeys/2:0x8003"
    assert only_port(table)[1].pkeys.value == (0x7FFF, 0x8003)


def test_a_line_of_output_cannot_speak_for_another_host():
    forged = frame("victim", "sysfs mlx5_0", 1, f"{PORT}/state:1: DOWN")
    diagnosis = diagnosis_of(frame("n1", "sysfs mlx5_0", 1, f"{PORT}/state:4: ACTIVE\n{forged}"))
    assert [host.name for host in diagnosis.cluster.hosts] == ["n1"]


def test_a_section_that_is_cut_off_is_reported():
    text = frame("n1", "uname -r", 1, "5.14.0") + frame("n1", "sysfs mlx5_0", 1, f"{PORT}/state:4: ACTIVE")
    diagnosis = diagnosis_of(text.rpartition("### ibdoctor end")[0])
    assert diagnosis.cluster.tools == ("uname",)
    assert [gap.requested for gap in diagnosis.not_checked if "cut off" in gap.because] == [True]


@given(st.lists(st.lists(st.sampled_from([b"### ibdoctor x\n", b"text\n", b"\n"]), min_size=1), min_size=1))
def test_sections_do_not_depend_on_where_chunks_end(chunks):
    chunks = [b"".join(lines) for lines in chunks]
    pieces = list(_pieces(chunks))
    assert b"".join(pieces) == b"".join(chunks)
    assert pieces == list(_pieces([b"".join(chunks)]))


@pytest.mark.parametrize("folder", ["capture", "sosreport-n1-2024-05-01-abcdef"])
def test_a_copied_tree(tmp_path, folder):
    Node(tmp_path / folder).port(rate="50 Gb/sec (1X HDR)").port(folder="counters", link_downed=255)
    diagnosis = diagnose(tmp_path)
    (host,) = diagnosis.cluster.hosts
    assert (alarms(diagnosis), host.adapters[0].firmware.value) == (["link.width-degraded"], "20.39.1002")
    assert host.interface("ib0").mode.value == "datagram"
