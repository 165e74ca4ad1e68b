"""Confirms known messages, and counts the repeats of each as one event."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate

from msgspec import Struct

from ibdoctor.model import limits
from ibdoctor.model.documents import Origin, Record
from ibdoctor.model.events import SHORTEST_WRAPPED_LINE, WRAPPED_LINES, Event, Sighting, Signature
from ibdoctor.readers.blocks import Line, Tool
from ibdoctor.readers.logs.timestamps import moment
from ibdoctor.readers.logs.vocabulary import Vocabulary
from ibdoctor.readers.values import PCI_ADDRESS, pci_address

Repeats = Mapping[int, tuple[int, Line]]
"""For a line that stands for many, by its number: how many, and the last of them."""

_DEVICE = re.compile(
    rf"(?<![\w:])(?:(?P<device>(?:mlx[45]_(?:ib|bond_)?|hfi1_|qib|mthca|rxe)\d+)(?:[:/](?P<port>\d)\b)?|"
    rf"(?P<pci>{PCI_ADDRESS})"
    r"|(?P<interface>ib(?:\d|[psoP]\d)\w*+(?:\.[0-9a-f]{4})?)(?=[: ]))"
)
# Starts with plain characters, so it skips ahead many times faster than the full pattern.
_SIGN_OF_A_DEVICE = re.compile(r"mlx[45]_|hfi1_|qib\d|mthca|rxe\d|ib[\dpsoP]|:[0-9a-f]{2}\.\d")
_LONGEST_WINDOW = 4000


class _Tally(Struct):
    signature: Signature
    label: str
    first: Line
    last: Line
    count: int


class MessageLog:
    """The events of one document."""

    def __init__(self) -> None:
        self._tallies: dict[tuple[Origin, int, tuple[tuple[str, str], ...]], _Tally] = {}
        self.overflowed = False

    def scan(
        self, origin: Origin, lines: Sequence[Line], vocabulary: Vocabulary, repeats: Repeats | None = None
    ) -> list[Tool]:
        """Notes the messages in the lines, and returns the tools whose anchors are there.

        The lines are searched as one, so that a message is found however it was wrapped.
        """
        lines = [line for line in lines if line.body]
        bodies = [" ".join(line.body.split()) for line in lines]
        encoded = [body.encode(errors="replace") for body in bodies]
        starts = [0, *accumulate(len(each) + 1 for each in encoded)]
        literals = vocabulary.matcher.literals
        hits = vocabulary.matcher.scan(b" ".join(encoded))
        known = ((vocabulary.messages[n], end, n) for end, n in hits if vocabulary.messages[n])
        found = sorted((each[0][0].last_resort, end - len(literals[n]), -end, n) for each, end, n in known)
        covered, noted, understood = 0, set(), set[int]()
        for is_last_resort, start, negative_end, literal in found:
            first = bisect_right(starts, start) - 1
            # It may be part of a longer message that has been confirmed.
            if (first in understood if is_last_resort else -negative_end <= covered) or (first, literal) in noted:
                continue
            noted.add((first, literal))
            last = bisect_right(starts, -negative_end - 1) - 1
            for signature, label in vocabulary.messages[literal]:
                values = _confirmed(signature, bodies, first, last, is_wrapped=_is_wrapped(lines, last, signature))
                if values is not None:
                    count, latest = (repeats or {}).get(lines[first].line, (1, lines[first]))
                    self._note(origin, values, _Tally(signature, label, lines[first], latest, count))
                    covered = -negative_end
                    understood.update((first, first - 1))
                    break
        return list(dict.fromkeys(tool for n in dict.fromkeys(n for _, n in hits) for tool in vocabulary.tools[n]))

    def first_lines(self) -> set[int]:
        return {tally.first.line for tally in self._tallies.values()}

    def records(self) -> Iterator[Record]:
        for (origin, _, values), tally in self._tallies.items():
            first = Sighting(tally.first, moment(tally.first.stamp))
            last = first if tally.last is tally.first else Sighting(tally.last, moment(tally.last.stamp))
            yield Record(origin, tally.label, Event(tally.signature, dict(values), first, last, tally.count))

    def _note(self, origin: Origin, values: dict[str, str], new: _Tally) -> None:
        if host := values.pop("host", ""):
            origin = Origin(host)
        if new.first.rank:
            values.setdefault("rank", new.first.rank)
        key = (origin, id(new.signature), tuple(values.items()))
        if tally := self._tallies.get(key):
            tally.count += new.count
            tally.last = max(tally.last, new.last, key=lambda line: line.line)
        elif len(self._tallies) < limits.DISTINCT_EVENTS:
            self._tallies[key] = new
        else:
            self.overflowed = True


def _is_wrapped(lines: Sequence[Line], index: int, signature: Signature) -> bool:
    """Whether the next line may be the rest of this one, rather than a message of its own."""
    if index + 1 == len(lines) or len(lines[index].text) < SHORTEST_WRAPPED_LINE:
        return False
    following = lines[index + 1]
    is_plain = following.line == lines[index].line + 1 and not (following.stamp or following.rank)
    return is_plain and signature.text.lower() not in following.body.lower()


def _confirmed(
    signature: Signature, bodies: Sequence[str], first: int, last: int, *, is_wrapped: bool
) -> dict[str, str] | None:
    own = " ".join(bodies[first : last + 1])[:_LONGEST_WINDOW]
    groups: dict[str, str] = {}
    if signature.pattern:
        pattern = _compiled(signature.pattern)
        match = pattern.search(own) if signature.span <= WRAPPED_LINES else None
        match = match or pattern.search(" ".join(bodies[first : last + 1 + signature.span])[:_LONGEST_WINDOW])
        if match is None or match.start() >= len(own) + (len(bodies[last + 1]) if is_wrapped else 0):
            return None
        groups = {name: value for name, value in match.groupdict().items() if value}
    return {**_device_in(own), **signature.values, **groups}


def _device_in(text: str) -> dict[str, str]:
    sign = _SIGN_OF_A_DEVICE.search(text)
    match = sign and _DEVICE.search(text, max(0, sign.start() - len("00000:00")))
    if match is None:
        return {}
    if match["pci"]:
        return {"device": pci_address(match["pci"]) or ""}
    return {name: value for name, value in match.groupdict().items() if value}


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)
