"""Chooses how to read each document: as our own capture, as a paste, or as a long log."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from functools import cache
from io import BytesIO, TextIOWrapper
from itertools import chain, islice

from ibdoctor.knowledge.signatures import GROUPS
from ibdoctor.model.documents import Document, Origin, Record
from ibdoctor.model.evidence import Excerpt, Gap
from ibdoctor.model.site import Site
from ibdoctor.readers.chunks import chunks
from ibdoctor.readers.framed import is_framed, read_framed
from ibdoctor.readers.logs.sieve import Numbered
from ibdoctor.readers.logs.vocabulary import Vocabulary, built_in, with_site_signatures
from ibdoctor.readers.prefixed import is_prefixed, read_prefixed
from ibdoctor.readers.reading import Reading
from ibdoctor.readers.streamed import read_stream

_NOT_IN_TEXT = bytes([*range(7), *range(14, 27), *range(28, 32)])


def read_documents(documents: Iterable[Document | Gap], site: Site) -> Iterator[Record]:
    @cache
    def vocabulary(groups: tuple[str, ...] = GROUPS) -> Vocabulary:
        return with_site_signatures(site.signature, groups) if site.signature else built_in(groups)

    for document in documents:
        if isinstance(document, Gap):
            yield Record(Origin(), "", document)
            continue
        reading = Reading(document.name)
        with document.open() as stream:
            pieces = chunks(stream, reading.complain)
            first = [piece.removeprefix(BOM_UTF8) for piece in islice(pieces, 2)] or [b""]
            if _is_binary(first[0]):
                if not document.bundled:
                    reading.complain("it is binary or UTF-16; give plain text in UTF-8")
            elif (framed := is_framed(first[0])) or is_prefixed(first[0]):
                outside = (read_framed if framed else read_prefixed)(reading, chain(first, pieces), vocabulary)
                if outside:
                    _read_paste(reading, outside, document, vocabulary())
            elif len(first) > 1 or (document.bundled and not _is_of_interest(document, first[0], vocabulary())):
                read_stream(reading, chain(first, pieces), vocabulary(), document.host)
            else:
                text = TextIOWrapper(BytesIO(first[0]), "utf-8", "replace").read()
                reading.add(Excerpt(document.name, 1, text))
                _read_paste(reading, enumerate(text.split("\n"), 1), document, vocabulary())
        yield from reading.finish()


def _is_binary(data: bytes) -> bool:
    """A log that was truncated under its writer starts with NULs, and is text all the same."""
    head = (data.lstrip(b"\0") or data)[:1024]
    return len(head.translate(None, _NOT_IN_TEXT)) < 0.95 * len(head)


def _is_of_interest(document: Document, text: bytes, vocabulary: Vocabulary) -> bool:
    """Whether a file in a bundle is a tool's output, rather than a log or something unrelated."""
    return bool(document.command) or any(vocabulary.tools[n] for _, n in vocabulary.matcher.scan(text))


def _read_paste(reading: Reading, numbered: Iterable[Numbered], document: Document, vocabulary: Vocabulary) -> None:
    # Their patterns are slow to compile, and a health check has no paste.
    from ibdoctor.readers.paste.prefixes import lines_and_host
    from ibdoctor.readers.paste.segments import blocks
    from ibdoctor.readers.paste.statements import read_statements

    lines, host = lines_and_host(document.name, numbered)
    for block in blocks(lines, document.host or host, document.command):
        reading.run_readers(block, reading.messages.scan(block.origin, block.lines, vocabulary))
    if not document.bundled:
        for statement in read_statements(lines, reading.messages.first_lines()):
            reading.add(statement)
