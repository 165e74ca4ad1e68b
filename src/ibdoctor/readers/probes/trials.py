"""One trial's section: a line for each channel, and what the ranks of an MPI job said."""

import math
import re
from collections.abc import Iterator, Mapping

from ibdoctor.model.documents import Origin, Record
from ibdoctor.model.evidence import Fact, Gap, Value
from ibdoctor.model.probes import Channel, Outcome, ProbeTest, RankReport, Trial
from ibdoctor.model.subjects import Place
from ibdoctor.model.system import MemlockLimit
from ibdoctor.readers.blocks import Block

_NUMBER = r"\d{1,12}(?:\.\d{1,12})?"
_RESULT = re.compile(r"\S++(?: \S++)? -> \S++(?: \S++)?(?<=:) (\w++) (passed|measured|failed|untested)(?:: (.*))?")
_LIMIT = re.compile(r"ibdoctor-limit host=(\S{1,255}) memlock=(unlimited|\d{1,20})")
_RANK = re.compile(
    rf"ibdoctor-rank host=(\S{{1,255}}) transport=(\w{{1,9}}) us=({_NUMBER}) Gb/s=({_NUMBER}) library=(.*)"
)
_LONGEST_NOTE = 200
# A node only measures. Whether the figure is good enough is decided later.
_OUTCOMES = {each.value: each for each in Outcome} | {"measured": Outcome.PASSED}


def read_trial(block: Block, fields: Mapping[str, str]) -> Iterator[Value]:
    try:
        test, number = ProbeTest(fields["test"]), int(fields["round"])
        sender, receiver = _place(block.origin.host, fields, ""), _place(fields["peer"], fields, "peer-")
    except (KeyError, ValueError):
        yield Gap("a trial", "its header is damaged", (block.origin.host,), requested=True)
        return
    results = {found[1]: (line, found) for line in block.lines if (found := _RESULT.fullmatch(line.body))}
    for channel in test.channels:
        line, found = results.get(channel.value, (block.command_line, None))
        outcome = _OUTCOMES[found[2]] if found else Outcome.UNTESTED
        note = (found[3] or "")[:_LONGEST_NOTE] if found else last_words(block)
        value = re.match(_NUMBER, note) if channel.unit and outcome is Outcome.PASSED else None
        if channel.unit and outcome is Outcome.PASSED and not value:
            outcome, note = Outcome.UNTESTED, "the result is not a number"
        if line and (found or channel is not Channel.TRANSPORT):
            measured = float(value[0]) if value else None
            yield Trial(line, channel, number, fields.get("rail", ""), sender, receiver, outcome, note, measured)
    yield from _ranks(block, {fields.get("hostname"): sender.node, fields.get("peer-hostname"): receiver.node})


def last_words(block: Block) -> str:
    return next((line.body[:_LONGEST_NOTE] for line in reversed(block.lines) if line.body), "the node gave no answer")


def _place(node: str, fields: Mapping[str, str], prefix: str) -> Place:
    device, port, interface = (fields.get(prefix + name, "") for name in ("device", "port", "interface"))
    return Place(node, device, int(port or 0), interface)


def _ranks(block: Block, nodes: Mapping[str | None, str]) -> Iterator[Record]:
    for line in block.lines:
        if (limit := _LIMIT.search(line.body)) and limit[1] in nodes:
            size = math.inf if limit[2] == "unlimited" else float(limit[2])
            yield Record(Origin(nodes[limit[1]]), "probe", MemlockLimit(Fact(size, line), "job"))
        elif (rank := _RANK.search(line.body)) and rank[1] in nodes:
            report = RankReport(line, rank[2], rank[5][:_LONGEST_NOTE], float(rank[3]), float(rank[4]))
            yield Record(Origin(nodes[rank[1]]), "probe", report)
