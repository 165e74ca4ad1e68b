"""Picks from a long text the few lines that are worth reading."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ibdoctor.readers.logs.vocabulary import Vocabulary
from ibdoctor.readers.matcher import Hit

Numbered = tuple[int, str]

# A tool's output reaches this far around its anchors. Long listings repeat their anchors.
_REACH_BACK = 600
_REACH_AHEAD = 12_000
_TIMES = re.compile(rb"\d\d:\d\d:\d\d[.,\d]*(?: \d{6} )?|\d\.\d{6}\b|^\d+,\d+,\d+|^\w{3} [ \d]\d|\[ *\d+(?=\.\d{6}\])")


@dataclass(slots=True)
class Picked:
    """What one chunk holds."""

    messages: dict[int, str] = field(default_factory=dict)
    """By line number; of a message that repeats, only the first."""
    repeats: dict[int, tuple[int, Numbered]] = field(default_factory=dict)
    tool_output: list[Numbered] = field(default_factory=list)


def sift(chunks: Iterable[bytes], vocabulary: Vocabulary, first_line: int = 1) -> Iterator[Picked]:
    reach = 0
    for chunk, hits, newlines in _scanned(chunks, vocabulary):
        picked = Picked()
        if hits or reach:
            _pick_messages(chunk, hits, vocabulary, first_line, picked)
            anchors = [end for end, literal in hits if vocabulary.tools[literal]]
            reach = _pick_tool_output(chunk, anchors, reach, first_line, picked)
            yield picked
        first_line += newlines


def _scanned(chunks: Iterable[bytes], vocabulary: Vocabulary) -> Iterator[tuple[bytes, list[Hit], int]]:
    for chunk in chunks:
        yield chunk, vocabulary.matcher.scan(chunk), chunk.count(b"\n")


def _pick_messages(chunk: bytes, hits: list[Hit], vocabulary: Vocabulary, number: int, picked: Picked) -> None:
    seen: dict[bytes, list[int]] = {}
    counted = stop = 0
    for end, literal in hits:
        known = vocabulary.messages[literal]
        if not known:
            continue
        span = max(signature.span for signature, _ in known) if len(known) > 1 else known[0][0].span
        if end <= stop and span <= 2:
            continue
        start = chunk.rfind(b"\n", 0, end - 1) + 1
        number += chunk.count(b"\n", counted, start)
        counted = start
        stop = last = _line_end(chunk, end)
        for _ in range(span if span > 2 else 0):
            last = _line_end(chunk, last + 1)
        text = chunk[start:last]
        key = _TIMES.sub(b"", text)
        if repeat := seen.get(key):
            repeat[1:] = repeat[1] + (repeat[2] != number), number, start, stop
        else:
            seen[key] = [number, 1, number, start, stop]
            picked.messages.update(enumerate(text.decode(errors="replace").split("\n"), number))
    for first, count, last_number, start, stop in seen.values():
        if count > 1:
            picked.repeats[first] = (count, (last_number, chunk[start:stop].decode(errors="replace")))


def _pick_tool_output(chunk: bytes, anchors: list[int], reach: int, number: int, picked: Picked) -> int:
    """Returns how far the last stretch reaches into the next chunk."""
    stretches = [[0, reach]] if reach else []
    for anchor in anchors:
        if stretches and anchor - _REACH_BACK <= stretches[-1][1] + _REACH_BACK:
            stretches[-1][1] = anchor + _REACH_AHEAD
        else:
            stretches.append([max(0, anchor - _REACH_BACK), anchor + _REACH_AHEAD])
    counted = done = 0
    for first, last in stretches:
        start = max(done, chunk.rfind(b"\n", 0, first) + 1)
        done = _line_end(chunk, last) + 1
        number += chunk.count(b"\n", counted, start)
        counted = start
        if start < done - 1:
            text = chunk[start:done].removesuffix(b"\n").decode(errors="replace")
            picked.tool_output += enumerate(text.split("\n"), number)
    return max(0, stretches[-1][1] - len(chunk)) if stretches else 0


def _line_end(chunk: bytes, position: int) -> int:
    end = chunk.find(b"\n", position)
    return len(chunk) if end < 0 else end
