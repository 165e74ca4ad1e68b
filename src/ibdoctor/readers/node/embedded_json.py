"""JSON that a tool printed, among other lines."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ibdoctor.readers.blocks import Line

_MOST_ATTEMPTS = 64


class Printed:
    """One JSON value, and the lines that can be quoted for its parts."""

    def __init__(self, value: Any, lines: Sequence[Line]) -> None:
        self.value = value
        self._lines = lines
        self._position = 0

    def next_line_with(self, string: str) -> Line:
        """Strings must be asked for in the order printed."""
        wanted = json.dumps(string)
        later = range(self._position, len(self._lines))
        self._position = next((n for n in later if wanted in self._lines[n].body), self._position)
        return self._lines[self._position]

    def objects(self) -> Iterator[dict[str, Any]]:
        return (each for each in self.value if isinstance(each, dict)) if isinstance(self.value, list) else iter(())


def printed_json(lines: Sequence[Line]) -> Iterator[Printed]:
    start = 0
    for _ in range(_MOST_ATTEMPTS):
        start = next((n for n in range(start, len(lines)) if _opens(lines[n].body)), len(lines))
        text = "\n".join(line.body for line in lines[start:])
        if not text:
            return
        try:
            value, end = json.JSONDecoder().raw_decode(text)
        except (ValueError, RecursionError):
            start += 1
            continue
        length = text.count("\n", 0, end) + 1
        yield Printed(value, lines[start : start + length])
        start += length


def _opens(body: str) -> bool:
    return body == "[" or body.startswith(("{", "[{", "[ {"))
