"""The `name: value` and `name....value` lines that most of the tools print."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from ibdoctor.model.evidence import Fact
from ibdoctor.readers.blocks import Line

T = TypeVar("T")

_FIELD = re.compile(r"([A-Za-z][\w /()\[\]#-]{0,60}+)(?::\.*|\.{2,})\s*(.*)")
_MOST_STRAY_LINES = 4


class Fields:
    """Names are matched in lower case. The first occurrence counts: what follows may be another tool's."""

    def __init__(self, lines: Iterable[Line]) -> None:
        self._found: dict[str, Fact[str]] = {}
        waiting = ""
        for line in lines:
            if match := _FIELD.match(line.body.replace("\t", " ")):
                name = " ".join(match[1].lower().split())
                waiting = "" if match[2] or name in self._found else name
                self._found.setdefault(name, Fact(match[2], line))
            elif waiting and line.body:
                # A mail client has wrapped the value onto a line of its own.
                self._found[waiting], waiting = Fact(line.body, line), ""

    def __bool__(self) -> bool:
        return bool(self._found)

    def items(self) -> Iterable[tuple[str, Fact[str]]]:
        return self._found.items()

    def text(self, *names: str) -> Fact[str] | None:
        return self.get(lambda text: None if text.upper() in ("", "N/A") else text, *names)

    def get(self, parse: Callable[[str], T | None], *names: str) -> Fact[T] | None:
        """The first of the names whose value parses. A garbled value is an unknown one."""
        for name in names:
            if (field := self._found.get(name)) and (value := parse(field.value)) is not None:
                return Fact(value, field.quote)
        return None


def stanzas(lines: Sequence[Line], header: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Line, list[Line]]]:
    """Each header with the lines below it, up to the next header or a run of other text."""
    current: tuple[re.Match[str], Line, list[Line]] | None = None
    stray = 0
    for line in lines:
        if match := header.match(line.body):
            if current:
                yield current
            current, stray = (match, line, []), 0
        elif current and line.body:
            stray = 0 if ":" in line.body or ".." in line.body else stray + 1
            if stray > _MOST_STRAY_LINES:
                yield current
                current = None
            else:
                current[2].append(line)
    if current:
        yield current
