"""Scans of fake nodes: real ones through the collector, and cheap copies of one node's text."""

import json
import re
import tempfile
from functools import cache
from pathlib import Path

from ibdoctor.capture.local import collect
from ibdoctor.model.documents import Document
from ibdoctor.model.nodesets import expand
from ibdoctor.workflows.diagnose import diagnose_documents
from tests.lab.nodes import CONNECTX6, Node
from tests.support import run

DOWN = {"4: ACTIVE": "1: DOWN", "5: LinkUp": "2: Polling", "sm_lid:0x1": "sm_lid:0x0"}


def text_of(document):
    with document.open() as stream:
        return stream.read().decode()


@cache
def template(card=CONNECTX6, adapters=2):
    with tempfile.TemporaryDirectory() as folder:
        node = Node(Path(folder), "template", card, adapters).daemon()
        return text_of(collect(root=folder)), f"{node.guid():016x}"[6:14]


def copies(nodeset, edits=None, only="", **kind):
    """Each node's capture, with the edits made on the lines that hold `only`."""
    text, serial = template(**kind)
    for old, new in (edits or {}).items():
        edited = "\n".join(line.replace(old, new) if only in line else line for line in text.split("\n"))
        assert edited != text, old
        text = edited
    in_groups = (f"{serial[:2]}:{serial[2:6]}:{serial[6:]}", bytes.fromhex(serial).hex(":"))
    for name in expand(nodeset):
        number = int(re.sub(r"\D", "", name) or 0)
        own = f"{sum(name.strip('0123456789').encode()) % 256:02x}{number:06x}"
        copy = text.replace(in_groups[0], f"{own[:2]}:{own[2:6]}:{own[6:]}").replace(
            in_groups[1], bytes.fromhex(own).hex(":")
        )
        copy = re.sub(
            r"(?<=/lid:)0x\w+", lambda lid, shift=int(own, 16): hex(2 + (int(lid[0], 16) + 8 * shift) % 48000), copy
        )
        yield Document.of(name, copy.replace("host=template", f"host={name}"))


def judged(*groups, **options):
    diagnosis = diagnose_documents([each for group in groups for each in group], **options)
    assert not [gap for gap in diagnosis.not_checked if gap.requested]
    return diagnosis


def scanned(cluster, *arguments, nodes=None):
    """The exit status and the JSON report of the real command."""
    result = run("scan", "-w", nodes or ",".join(cluster.nodes), "--format", "json", *arguments, env=cluster.env)
    assert not result.stderr
    return result.returncode, json.loads(result.stdout)


def named(report):
    """The faults in rank order, each with its hosts."""
    return [(each["id"], each["hosts"]) for each in report["findings"] if each["severity"] != "info"]
