"""The fabric and its faults as compact arrays. assets/fabric.js reads them."""

from collections.abc import Iterator
from functools import cache

import msgspec
from markupsafe import Markup

from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.entries import Severity
from ibdoctor.model.fabric import Node
from ibdoctor.model.rates import Speed, describe
from ibdoctor.reports.equipment import switch_model
from ibdoctor.reports.places import Atlas
from ibdoctor.reports.wording import printable

Mark = tuple[int, int, int, int]
"""The number of a finding, the index of one of its subjects, a node's index, and a port or 0."""


class FabricMap:
    def __init__(self, diagnosis: Diagnosis, atlas: Atlas) -> None:
        self._diagnosis, self._atlas = diagnosis, atlas
        shown = (node for node in atlas.fabric.nodes() if not node.is_internal)
        self._index = {node: position for position, node in enumerate(shown)}
        self._marks = list(self._find_marks())
        self.subjects = {(finding, subject) for finding, subject, _, _ in self._marks}
        self.findings = {finding for finding, _ in self.subjects}

    def json(self) -> Markup:
        """Safe inside a script element: it holds no <."""
        rates: dict[tuple[Speed | None, int], int] = {}
        index, model, plain = self._index, cache(switch_model), cache(printable)
        links: list[int] = []
        for link in self._atlas.fabric.links:
            near, far = link.ends
            if near.node in index and far.node in index:
                rate = rates.setdefault((link.speed, link.lanes), len(rates))
                links += (index[near.node], near.port, index[far.node], far.port, rate)
        data = {
            "nodes": [
                (
                    plain(node.name),
                    max(1, node.tier) if node.is_switch else 0,
                    model(node.device_id) if node.is_switch else plain(node.device),
                    node.lid,
                    _guids(node),
                )
                for node in index
            ],
            "links": links,
            "rates": [describe(speed, lanes) if speed and lanes else "" for speed, lanes in rates],
            "findings": [(printable(each.title), each.severity.value) for each in self._diagnosis.findings],
            "marks": self._marks,
        }
        return Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c"))

    def _find_marks(self) -> Iterator[Mark]:
        for number, finding in enumerate(self._diagnosis.findings, 1):
            if finding.candidate or finding.severity is Severity.INFO:
                continue
            for position, instance in enumerate(finding.instances):
                ends = map(self._atlas.end, instance.subject.places)
                yield from (
                    (number, position, self._index[e.node], e.port) for e in ends if e and e.node in self._index
                )


def _guids(node: Node) -> str:
    if node.port_guid in (0, node.guid) or not node.guid:
        return f"{guid:016x}" if (guid := node.guid or node.port_guid) else ""
    return f"{node.port_guid:016x} {node.guid:016x}"
