"""Picks from a long text the few lines that are worth reading."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from ibdoctor.readers.logs.vocabulary import Vocabulary
from ibdoctor.readers.matcher import Hit

Numbered = tuple[int, str]

# A tool's output reaches this far around its anchors. Long listings repeat their anchors.
_REACH_BACK = 600
_REACH_AHEAD = 12_000
# The times at the head of a line, and between them the part that names its host.
_TIMES = re.compile(
    rb"(?:\[?(?:\w{3} ){1,2}[ \d]\d [\d:.]++(?: \d{4,6})?|\d{4}-[\d:.,+TZ-]++|\d++,\d++,\d++)?+"
    rb"(?:([^\[\n]{0,60}+)\[ *+[\d.]++\])?"
)


class Picked(Struct):
    """What one chunk holds."""

    messages: dict[int, str] = field(default_factory=dict)
    """By line number; of a message that repeats, only the first."""
    repeats: dict[int, tuple[int, Numbered]] = field(default_factory=dict)
    tool_output: list[Numbered] = field(default_factory=list)


def sift(chunks: Iterable[bytes], vocabulary: Vocabulary, first_line: int = 1) -> Iterator[Picked]:
    reach = 0
    before = b""
    for chunk in chunks:
        # Twice as fast as count(), which does not use memchr.
        first_line += len(before) - len(before.replace(b"\n", b""))
        before = chunk
        if (hits := vocabulary.matcher.scan(chunk)) or reach:
            picked = Picked()
            _pick_messages(chunk, hits, vocabulary, first_line, picked)
            anchors = [end for end, literal in hits if vocabulary.tools[literal]]
            reach = _pick_tool_output(chunk, anchors, reach, first_line, picked)
            yield picked


def _pick_messages(chunk: bytes, hits: list[Hit], vocabulary: Vocabulary, number: int, picked: Picked) -> None:
    seen: dict[object, list[int]] = {}
    counted = stop = 0
    for end, literal in hits:
        span = vocabulary.spans[literal]
        if span is None or (end <= stop and not span):
            continue
        start = chunk.rfind(b"\n", 0, end - 1) + 1
        number += chunk.count(b"\n", counted, start)
        counted = start
        stop = last = _line_end(chunk, end)
        for _ in range(span):
            last = _line_end(chunk, last + 1)
        times = _TIMES.match(chunk, start)
        key = (times[1], chunk[times.end() : last]) if times else None
        if repeat := seen.get(key):
            repeat[1:] = repeat[1] + (repeat[2] != number), number, start, stop
        else:
            seen[key] = [number, 1, number, start, stop]
            picked.messages.update(enumerate(chunk[start:last].decode(errors="replace").split("\n"), number))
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
