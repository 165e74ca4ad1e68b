"""Reads our own captures, whose sections need no guessing."""

from collections.abc import Callable, Iterable, Iterator

from ibdoctor.model import frames
from ibdoctor.model.documents import Origin
from ibdoctor.model.evidence import Excerpt, Quote
from ibdoctor.readers import catalog
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.logs.sieve import Numbered
from ibdoctor.readers.logs.vocabulary import Vocabulary
from ibdoctor.readers.paste.commands import parse_command
from ibdoctor.readers.reading import Reading
from ibdoctor.readers.streamed import read_stream

_SEPARATOR = b"\n" + frames.MARK.encode()


def read_framed(reading: Reading, chunks: Iterable[bytes], vocabulary: Callable[[], Vocabulary]) -> list[Numbered]:
    """Returns the lines that stood outside every section."""
    outside: list[Numbered] = []
    pieces = list(_pieces(chunks))
    number = 1
    for index, piece in enumerate(pieces):
        first, _, body = piece.partition(b"\n")
        title = Quote(reading.source, number, first.decode(errors="replace").rstrip("\r"))
        header = frames.HEADER.match(title.text)
        if header is None:
            outside += enumerate(body.decode(errors="replace").split("\n"), number + 1) if body.strip() else ()
        elif int(header["version"]) > frames.VERSION:
            reading.complain(f"line {number} starts a section from a newer ibdoctor; upgrade to read it")
        else:
            footer = (
                frames.FOOTER.match(pieces[index + 1][:60].decode(errors="replace"))
                if index + 1 < len(pieces)
                else None
            )
            command = parse_command(header["command"]).text
            status = int(footer["status"]) if footer else None
            block = Block(Origin(header["host"]), [], command, title, float(header["time"] or 0) or None, status)
            _read_section(reading, block, body, number + 1, vocabulary)
        number += piece.count(b"\n") + 1
    return outside


def _pieces(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each frame line with the text below it."""
    first, *others = b"".join(chunks).split(_SEPARATOR)
    yield first
    yield from (_SEPARATOR[1:] + other for other in others)


def _read_section(
    reading: Reading, block: Block, body: bytes, first_line: int, vocabulary: Callable[[], Vocabulary]
) -> None:
    text = body.decode(errors="replace")
    reading.add(Excerpt(reading.source, first_line, text))
    has_reader = block.command.partition(" ")[0] in catalog.by_program()
    if has_reader:
        rows = enumerate(text.split("\n"), first_line) if text else ()
        lines = [Line(reading.source, number, row, row.strip()) for number, row in rows]
        reading.run_readers(Block(block.origin, lines, block.command, block.command_line, block.time, block.status))
    if not has_reader or block.status:
        read_stream(reading, [body], vocabulary(), block.origin.host, first_line, readers=not has_reader)
