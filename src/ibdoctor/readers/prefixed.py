"""Reads the collector's output as clush or pdsh relays it: every line behind its host's name, and hosts interleaved."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from ibdoctor.knowledge.signatures import GROUPS
from ibdoctor.model import frames
from ibdoctor.model.documents import Origin
from ibdoctor.model.evidence import Gap, Quote
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.framed import BYTES_THAT_TELL, OWN_LISTINGS, Vocabularies, opened
from ibdoctor.readers.logs.sieve import Numbered
from ibdoctor.readers.reading import Reading

_PREFIXED_FRAME = re.compile(rb"^[\w.-]{1,253}: " + re.escape(frames.MARK.encode()), re.MULTILINE)


def is_prefixed(text: bytes) -> bool:
    return _PREFIXED_FRAME.search(text[:BYTES_THAT_TELL]) is not None


def read_prefixed(reading: Reading, chunks: Iterable[bytes], vocabulary: Vocabularies) -> list[Numbered]:
    """Returns the lines that stood outside every section."""
    outside: list[Numbered] = []
    sections: dict[str, tuple[Block, list[Numbered]]] = {}
    rows = (row for chunk in chunks for row in chunk.decode(errors="replace").removesuffix("\n").split("\n"))
    for number, row in enumerate(rows, 1):
        host, _, text = row.rstrip("\r").partition(": ")
        if header := frames.HEADER.match(text):
            if block := opened(reading, header, Quote(reading.source, number, row)):
                sections[host] = replace(block, origin=Origin(host)), []
        elif host not in sections:
            outside.append((number, row))
        elif footer := frames.FOOTER.match(text):
            block, body = sections.pop(host)
            _read_section(reading, replace(block, status=int(footer["status"])), body, vocabulary)
        else:
            sections[host][1].append((number, text))
    if sections:
        reading.add(Gap("the rest", "the output is cut off", tuple(sections), requested=True))
    return outside


def _read_section(reading: Reading, block: Block, body: list[Numbered], vocabulary: Vocabularies) -> None:
    from ibdoctor.readers.paste.prefixes import to_lines

    if block.ran(*OWN_LISTINGS):
        reading.run_readers(replace(block, lines=[Line(reading.source, n, text, text.strip()) for n, text in body]))
    else:
        lines = to_lines(reading.source, body)
        reading.run_readers(replace(block, lines=lines), reading.messages.scan(block.origin, lines, vocabulary(GROUPS)))
