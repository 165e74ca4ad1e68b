import json

import pytest

from ibdoctor import explain
from tests.support import run


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("ipoib.join-refused", "ipoib.join-refused"),
        ("IPoIB.Join-Refused", "ipoib.join-refused"),
        ("ib0: mtu > 2044 will cause multicast packet drops.", "ipoib.multicast-warning"),
        ("ib0: multicast join failed for ff12:401b:ffff::ffff:ffff, status -22", "ipoib.join-refused"),
        ("multicast join failed", "ipoib.join-refused"),
        ("IBV_WC_RETRY_EXC_ERR", "verbs.retry-exceeded"),
        ("SymbolErrorCounter", "link.errors"),
        ("link_downed", "link.flapping"),
        ("1024", "cable.unplugged"),
        ("opcode 35", "mlxlink opcode 35"),
        ("Status Opcode : 35", "link.speed-degraded"),
        ("mc2210130-003", "cable.ethernet-only"),
        ("MT4123", "ConnectX-6"),
        ("MCX653105A-HDAT", "ConnectX-6"),
        ("MQM8790-HS2F", "Quantum"),
    ],
)
def test_what_can_be_explained(query, expected):
    assert expected in [each.name for each in explain(query)]


def test_an_entry_shows_its_meaning_test_fix_and_source():
    shown = run("explain", "ipoib.group-mtu").stdout
    assert all(part in shown for part in ("refuses a port", "saquery -g", "Fix", "Source"))


def test_json():
    assert json.loads(run("explain", "sm.missing", "--format", "json").stdout)[0]["entry"]["severity"] == "error"


def test_an_unknown_id_gets_suggestions():
    result = run("explain", "sm.mising")
    assert (result.returncode, "sm.missing" in result.stderr) == (3, True)
