"""Whole inputs and reports, through the command."""

import json
import tarfile
from pathlib import Path

import pytest

from ibdoctor import diagnose, diagnose_text, render
from ibdoctor.capture.scans import write_scan
from ibdoctor.cli.main import main
from ibdoctor.model.documents import Document
from ibdoctor.reports.formats import FORMATS
from ibdoctor.workflows.redact import redact, redact_diagnosis
from tests.lab.topologies import two_levels
from tests.reports import examples
from tests.support import ROOT

PASTE = ROOT / "examples/slow-link.txt"


def command(*words):
    return main([*map(str, words)])


def outline(diagnosis):
    assert diagnosis.findings
    return [(each.id, each.confidence, len(each.instances)) for each in diagnosis.findings]


def contents(archive):
    with tarfile.open(archive) as opened:
        return "\n".join(f"{each.name}\n{opened.extractfile(each).read().decode()}" for each in opened)


def test_a_copy_diagnoses_alike_and_reads_back(tmp_path):
    copy, back, mapping = tmp_path / "post.txt", tmp_path / "back.txt", tmp_path / "post.txt.mapping.json"
    assert command("redact", PASTE, "-o", copy) == 0
    assert outline(diagnose(copy)) == outline(diagnose(PASTE))
    assert "gpu14" not in copy.read_text()
    assert mapping.stat().st_mode & 0o777 == 0o600
    assert command("redact", "--restore", copy, "--mapping", mapping, "-o", back) == 0
    assert back.read_bytes() == PASTE.read_bytes()


def test_a_saved_scan_diagnoses_alike_and_names_nothing(tmp_path):
    nodes, fabric = examples.nodes(tmp_path, 5), examples.small_fabric()
    scan, copy = tmp_path / "scan.tar.gz", tmp_path / "copy.tar.gz"
    with scan.open("wb") as stream:
        documents = [Document.of(node.name, examples.collected(node)) for node in nodes]
        write_scan(stream, [*documents, Document.of("fabric", fabric.ibnetdiscover())])
    assert command("redact", scan, "-o", copy) == 0
    assert outline(diagnose(copy)) == outline(diagnose(scan))
    guids = [*(node.guid() for node in nodes), *(device.guid for device in fabric.devices.values())]
    identifiers = {*(node.name for node in nodes), *fabric.devices, *(f"{guid:x}" for guid in guids)}
    before, after = (contents(each).replace(":", "") for each in (scan, copy))
    assert {each for each in identifiers if each in before} == identifiers
    assert {each for each in identifiers if each in after} == set()


def test_a_bundle_loses_its_names_and_its_binary_files(tmp_path, capsys):
    bundle = tmp_path / "sosreport-orion-2024-05-01-abcdef"
    (bundle / "sos_commands/infiniband").mkdir(parents=True)
    (bundle / "sos_commands/infiniband/ibstatus").write_text(PASTE.read_text().replace("gpu14", "orion"))
    (bundle / "sos_commands/infiniband/dump").write_bytes(b"\0\0\0\0orion")
    assert command("redact", bundle, "-o", tmp_path / "copy.tar.gz") == 0
    assert "orion" not in contents(tmp_path / "copy.tar.gz")
    assert [host.name for host in diagnose(tmp_path / "copy.tar.gz").cluster.hosts] == ["host-a"]
    assert "dump: it is binary" in capsys.readouterr().err


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_can_be_redacted(format):
    topology = two_levels()
    topology.set_rate("node006", 1, "1xEDR")
    diagnosis = diagnose_text(topology.ibnetdiscover(), name="/home/mlopez/fabric.txt")
    report = render(redact_diagnosis(diagnosis), format)
    assert "host-a006" in report
    assert [each for each in ("node0", "leaf0", "spine0", "mlopez", "2c903", "7cfe90") if each in report] == []


def test_a_report_and_a_copy_share_their_aliases(tmp_path, capsys):
    mapping = tmp_path / "aliases.json"
    (tmp_path / "earlier.txt").write_text("[root@alpha01 ~]# ibstat\n")
    redact(tmp_path / "earlier.txt", mapping=mapping)
    assert command("diagnose", PASTE, "--format", "json", "--redact", "--mapping", mapping) == 1
    assert json.loads(capsys.readouterr().out)["findings"][0]["hosts"] == ["host-b14"]
    assert b"[root@host-b14 ~]" in redact(PASTE, mapping=mapping).content


def test_a_name_that_is_an_ordinary_word_is_kept_until_it_is_asked_for(tmp_path, capsys):
    paste = tmp_path / "paste.txt"
    paste.write_text(PASTE.read_text().replace("gpu14", "compute"))
    command("redact", paste)
    assert "ordinary words: compute" in capsys.readouterr().err
    command("redact", paste, "--also", "compute")
    assert "compute" not in capsys.readouterr().out


def test_a_copy_that_diagnoses_otherwise_is_reported(capsys):
    assert command("redact", PASTE, "--also", "EDR") == 3
    assert "diagnosis differs" in capsys.readouterr().err


def test_a_mapping_of_version_1_still_reads_back(tmp_path, capsys):
    answer = tmp_path / "answer.txt"
    answer.write_text("Reseat host-a15 (0xacde480300000491), and reboot host-a[14-16].")
    command("redact", "--restore", answer, "--mapping", Path(__file__).with_name("version-1.mapping.json"))
    assert capsys.readouterr().out == "Reseat gpu15 (0x0c42a10300172b91), and reboot gpu[14-16]."


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.txt", "No such file"),
        ("paste.txt -o paste.txt", "would replace the original"),
        ("paste.txt -o out --mapping out", "different files"),
        ("paste.txt --mapping paste.txt", "not a mapping"),
        ("paste.txt --mapping newer.json", "newer ibdoctor"),
        ("paste.txt --mapping damaged.json", "not a mapping"),
        ("paste.txt --restore", "needs the --mapping"),
        ("paste.txt --restore --mapping absent.json", "no mapping"),
    ],
)
def test_bad_usage_names_its_cause_and_changes_nothing(tmp_path, monkeypatch, capsys, words, cause):
    files = {
        "paste.txt": PASTE.read_text(),
        "newer.json": '{"ibdoctor_mapping": 2}',
        "damaged.json": '{"ibdoctor_mapping": 1, "ipv4": {"10.3": "x"}}',
    }
    monkeypatch.chdir(tmp_path)
    for name, text in files.items():
        Path(name).write_text(text)
    assert command("redact", *words.split()) == 2
    assert cause in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_a_report_does_not_say_where_its_input_lies(tmp_path, capsys):
    (tmp_path / "slow.txt").write_text((ROOT / "examples/slow-link.txt").read_text())
    main(["diagnose", str(tmp_path / "slow.txt"), "--redact", "--format", "markdown"])
    assert "from slow.txt\n" in capsys.readouterr().out
