"""Each format against the JSON report, and redaction against a plain diagnosis."""

import tempfile
from pathlib import Path

from bench.timing import IBDOCTOR, against_target, compare
from ibdoctor.capture.scans import write_scan
from ibdoctor.model.documents import Document
from ibdoctor.reports.formats import FORMATS
from tests.reports import examples

PODS = 31
SCANNED_NODES = 1000


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fabric, scan = folder / "fabric.txt", folder / "scan.tar.gz"
        fabric.write_text(examples.large_fabric(PODS).ibnetdiscover())
        _write_scan(scan, folder)
        _compare_formats(f"Reports on a fabric of {324 * PODS:,} hosts", fabric, folder)
        _compare_formats(f"Reports on a scan of {SCANNED_NODES:,} nodes", scan, folder)
        fabric.write_text(examples.large_fabric(3).ibnetdiscover())
        for source in (fabric, scan):
            commands = {
                "diagnose": [IBDOCTOR, "diagnose", source],
                "diagnose --redact": [IBDOCTOR, "diagnose", source, "--redact"],
                "redact": [IBDOCTOR, "redact", source],
            }
            compare(f"Redaction of {source.name}, about 1,000 hosts", commands, rounds=1)


def _write_scan(path, folder):
    """A healthy node's text under many names and GUIDs, and the faulty nodes'."""
    healthy, *faulty = examples.nodes(folder, 4)
    text, serial = examples.collected(healthy), healthy.guid().to_bytes(8).hex(":", 2)[-9:]
    documents = [Document.of(node.name, examples.collected(node)) for node in faulty]
    for number in range(5, SCANNED_NODES + 2):
        name = f"vega{number:02}"
        documents.append(Document.of(name, text.replace(healthy.name, name).replace(serial, f"{number:04x}:0000")))
    with path.open("wb") as stream:
        write_scan(stream, documents)


def _compare_formats(title, source, folder):
    formats = ("json", *(each for each in FORMATS if each != "json"))
    commands = {each: [IBDOCTOR, "diagnose", source, "--format", each, "-o", folder / each] for each in formats}
    against_target(compare(title, commands), "html", at_most=2)
    print(f"  the page has {(folder / 'html').stat().st_size / 1e6:.2f} MB (target: under 10)")


if __name__ == "__main__":
    run()
