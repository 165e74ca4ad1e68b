"""No format repeats a management key, with or without redaction."""

import json

import pytest

from ibdoctor import diagnose_text, render
from ibdoctor.reports.formats import FORMATS
from ibdoctor.workflows.redact import redact_diagnosis

KEY = "1a2b3c4d5e6f7081"
MESSAGE = "ib0: multicast join failed for ff12:401b:ffff:0000:0000:0000:ffff:ffff, status -22"


@pytest.mark.parametrize(
    "secret",
    [
        f"Mkey:............................0x{KEY}",
        f"Mkey:\n0x{KEY}",
        f"sm_key=0x{KEY.upper()}",
        f"M_Key: {int(KEY, 16)}",
        f"**m_key** `0x{KEY}`",
        f"our M_Key is set to 0x{KEY}",
        f"saquery --smkey 0x{KEY} -g",
        f"ibswitches -y 0x{KEY}",
        f"opensm -B -k 0x{KEY}",
        f"ib sm sm-key {bytes.fromhex(KEY).hex(':')}",
        f"0x{KEY} is new\nm_key 0x{KEY}",
    ],
)
def test_a_key_in_or_beside_the_evidence(secret):
    diagnosis = diagnose_text(f"{MESSAGE} {secret}")
    reports = [render(diagnosis, each) for each in FORMATS]
    reports += [render(diagnosis, verbose=True, width=300), render(redact_diagnosis(diagnosis), "markdown")]
    shown = "".join(reports).lower().replace(":", "")
    assert "status -22" in shown
    assert [each for each in (KEY[:8], str(int(KEY, 16))) if each in shown] == []


def test_json_still_quotes_part_of_the_line():
    line = f"m_key 0x{KEY} {MESSAGE}"
    quotes = [
        quote for each in json.loads(render(diagnose_text(line), "json"))["findings"] for quote in each["evidence"]
    ]
    assert {quote["text"] for quote in quotes} == {MESSAGE}


def test_partition_keys_and_default_keys_stay():
    kept = "P_Key 0x8001, qkey 0x80010000, sm_key 0x0000000000000001, MkeyViolations 12"
    assert kept in render(diagnose_text(f"{MESSAGE}\n{kept}"), "markdown")
