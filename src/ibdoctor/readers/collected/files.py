"""Finds files and their contents in a listing, however it was made."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ibdoctor.model.evidence import Fact
from ibdoctor.readers.blocks import Block, Line

T = TypeVar("T")
File = tuple[str, str, Line]
"""The path, one line of content, and where that line stood."""

# A colon can be part of a path too: in a PCI address, and only there.
_PATH = r"(?:pci[0-9a-f]{4,5}:[0-9a-f]{2}|[0-9a-f]{4,5}:[0-9a-f]{2}:[0-9a-f]{2}\.\d|[\w./-])++"
_LISTED = re.compile(rf'"?({_PATH})"?(?:\s*+(?::|=|->)|\s|$)\s*+(.*)', re.IGNORECASE)
_HEADING = re.compile(rf"==> ({_PATH}) <==")
_BRACES = re.compile(r"([^{}]*)\{([^{}]*)\}([^{}]*)")


class Folder(dict[str, tuple[str, Line]]):
    """Contents by file name."""

    def fact(self, name: str, parse: Callable[[str], T | None]) -> Fact[T] | None:
        found = self.get(name)
        if found is None or (value := parse(found[0])) is None:
            return None
        return Fact(value, found[1])

    @property
    def quote(self) -> Line:
        return next(iter(self.values()))[1]


def files_in(block: Block) -> Iterator[File]:
    if block.ran("sysfs"):
        return _collected(block.lines)
    if not block.ran("cat"):
        return _listed(block.lines)
    catted = list(_catted(block)) if "sys/" in block.command else []
    return iter(catted) if catted else _listed([line for line in block.lines if "/" in line.body])


def _collected(lines: Sequence[Line]) -> Iterator[File]:
    """The collector's own lines, of which a large scan has millions."""
    for line in lines:
        path, _, content = line.body.partition(":")
        if path and "/pci" not in path and " " not in path:
            yield path, content, line
        elif listed := _LISTED.match(line.body):
            yield listed[1], listed[2], line


def _listed(lines: Sequence[Line]) -> Iterator[File]:
    """`grep .`, `head` or a loop that echoes each name. A value may have been wrapped onto the next line."""
    waiting = ""
    for line in lines:
        listed = _HEADING.match(line.body) or _LISTED.match(line.body)
        if listed and "/" in listed[1] and not listed[1].startswith("N/A"):
            content = listed[2].rstrip(",").strip('"').removesuffix("\\n") if listed.re is _LISTED else ""
            waiting = "" if content else listed[1]
            if content:
                yield listed[1], content, line
        elif waiting and line.body:
            yield waiting, line.body, line
            waiting = ""


def _catted(block: Block) -> Iterator[File]:
    """`cat` prints no names, so its lines are matched to its arguments."""
    paths = [path for word in block.words[1:] for path in _unbraced(word) if "/" in path]
    lines = [line for line in block.lines if line.body]
    if len(paths) == 1 and "*" in paths[0].rpartition("/")[0]:
        # Which file gave which line is unknown, unless there was only one.
        if len(lines) == 1 or (lines and len(lines[1].body.split()) > 4):
            yield re.sub(r"[^/]*\*[^/]*", "", paths[0]), lines[0].body, lines[0]
    elif not any("*" in path for path in paths) and not any(line.body.startswith("cat:") for line in lines):
        yield from ((path, line.body, line) for path, line in zip(paths, lines, strict=False))


def _unbraced(word: str) -> list[str]:
    braces = _BRACES.fullmatch(word)
    return [braces[1] + each + braces[3] for each in braces[2].split(",")] if braces else [word]
