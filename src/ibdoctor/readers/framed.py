"""Reads our own captures, whose sections need no guessing."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise

from msgspec.structs import replace

from ibdoctor.knowledge.signatures import GROUPS
from ibdoctor.model import frames
from ibdoctor.model.documents import Origin
from ibdoctor.model.evidence import Excerpt, Quote
from ibdoctor.readers import catalog
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.logs.sieve import Numbered
from ibdoctor.readers.logs.vocabulary import Vocabulary, built_in
from ibdoctor.readers.paste.commands import parse_command
from ibdoctor.readers.reading import Reading
from ibdoctor.readers.streamed import read_stream

Vocabularies = Callable[[tuple[str, ...]], Vocabulary]
"""Takes the groups of signatures to load."""

BYTES_THAT_TELL = 4096
_MARK = frames.MARK.encode()
_KERNEL_LOGS = ("dmesg", "tail")
# These print any file, so only the text can say which reader is wanted.
_FILE_PRINTERS = ("cat", "grep", "ls", "env")
_LAUNCHERS = ("mpirun", "mpiexec", "srun")
# No known message stands in these, and they are most of a large scan.
OWN_LISTINGS = ("sysfs", frames.NOT_CHECKED)
_SIGNS_OF_TROUBLE = ("Warning:", "ibwarn:")


def is_framed(text: bytes) -> bool:
    """A prompt or a few sentences may come first."""
    return b"\n" + _MARK in b"\n" + text[:BYTES_THAT_TELL]


def preload() -> None:
    """Loads what any node's capture needs, for a caller that has to wait for one."""
    built_in(("kernel",))
    for tool in catalog.by_program()["cat"]:
        catalog.reader(tool)


def read_framed(reading: Reading, chunks: Iterable[bytes], vocabulary: Vocabularies) -> list[Numbered]:
    """Returns the lines that stood outside every section."""
    outside: list[Numbered] = []
    number = 1
    for piece, following in pairwise(chain(_pieces(chunks), [b""])):
        first, _, body = piece.removesuffix(b"\n").partition(b"\n")
        title = Quote(reading.source, number, first.decode(errors="replace").rstrip("\r"))
        header = frames.HEADER.match(title.text)
        footer = frames.FOOTER.match(following[:60].decode(errors="replace"))
        if not piece.startswith(_MARK):
            outside += enumerate(piece.decode(errors="replace").split("\n"), number)
        elif header is None:
            outside += enumerate(body.decode(errors="replace").split("\n"), number + 1) if body.strip() else ()
        elif footer is None:
            # Half a listing would show things to be absent that are there.
            reading.complain(f"the section that starts at line {number} is cut off, and was left out")
        elif block := opened(reading, header, title):
            _read_section(reading, replace(block, status=int(footer["status"])), body, number + 1, vocabulary)
        number += piece.count(b"\n")
    return outside


def opened(reading: Reading, header: re.Match[str], title: Quote) -> Block | None:
    """The section that a header starts, as yet without its lines."""
    if int(header["version"]) > frames.VERSION:
        reading.complain("it has sections from a newer ibdoctor; upgrade to read them")
        return None
    return Block(Origin(header["host"]), [], _command(header["command"]), title, float(header["time"] or 0) or None)


def _pieces(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each frame line with the text below it. Chunks end where a line does."""
    parts: list[bytes] = []
    for chunk in chunks:
        rest, *others = (b"\n" + chunk).split(b"\n" + _MARK)
        parts.append(rest[1:] + b"\n" if rest and others else rest[1:])
        for index, other in enumerate(others, 1):
            if piece := b"".join(parts):
                yield piece
            parts = [_MARK, other, b"\n" if index < len(others) else b""]
    yield b"".join(parts)


@lru_cache(maxsize=1000)
def _command(text: str) -> str:
    return parse_command(text).text


def _read_section(reading: Reading, block: Block, body: bytes, first_line: int, vocabulary: Vocabularies) -> None:
    program, host = block.command.partition(" ")[0], block.origin.host
    text = body.decode(errors="replace")
    if text:
        reading.add(Excerpt(reading.source, first_line, text))
    if program in _KERNEL_LOGS:
        read_stream(reading, [body], vocabulary(("kernel",)), host, first_line)
    elif program in _FILE_PRINTERS or block.command.startswith("srun cat "):
        block = _with_lines(block, reading.source, text, first_line)
        reading.run_readers(block, reading.messages.scan(block.origin, block.lines, vocabulary(())))
    elif program in catalog.by_program():
        reading.run_readers(_with_lines(block, reading.source, text, first_line))
        if program in _LAUNCHERS or (program not in OWN_LISTINGS and _is_troubled(block, text)):
            read_stream(reading, [body], vocabulary(GROUPS), host, first_line, readers=False)
    elif text:
        read_stream(reading, [body], vocabulary(GROUPS), host, first_line)


def _is_troubled(block: Block, text: str) -> bool:
    return bool(block.status) or any(sign in text for sign in _SIGNS_OF_TROUBLE)


def _with_lines(block: Block, source: str, text: str, first_line: int) -> Block:
    rows = enumerate(text.split("\n"), first_line) if text else ()
    lines = [Line(source, number, row, row.strip()) for number, row in rows]
    return replace(block, lines=lines)
