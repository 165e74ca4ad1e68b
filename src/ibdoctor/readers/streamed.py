"""Reads text of any length in constant memory: only what the matcher picks gets any attention."""

from collections.abc import Iterable

from ibdoctor.model.documents import Origin
from ibdoctor.readers.blocks import Line
from ibdoctor.readers.logs.sieve import Numbered, Picked, sift
from ibdoctor.readers.logs.vocabulary import Vocabulary
from ibdoctor.readers.reading import Reading

_LINES_WORTH_A_PASS = 20_000


def read_stream(
    reading: Reading,
    chunks: Iterable[bytes],
    vocabulary: Vocabulary,
    host: str,
    first_line: int = 1,
    *,
    readers: bool = True,
) -> None:
    output: list[Numbered] = []
    for picked in sift(chunks, vocabulary, first_line):
        _note_messages(reading, picked, vocabulary, host)
        if readers and picked.tool_output:
            # A listing is read whole, so a pass starts only where the picked text has a gap.
            if len(output) > _LINES_WORTH_A_PASS and picked.tool_output[0][0] > output[-1][0] + 1:
                _read_output(reading, output, vocabulary, host)
                output = []
            output += picked.tool_output
    if output:
        _read_output(reading, output, vocabulary, host)


def _note_messages(reading: Reading, picked: Picked, vocabulary: Vocabulary, host: str) -> None:
    from ibdoctor.readers.paste.prefixes import to_lines

    lasts = to_lines(reading.source, (last for _, last in picked.repeats.values()))
    repeats = {first: (count, last) for (first, (count, _)), last in zip(picked.repeats.items(), lasts, strict=True)}
    by_host: dict[str, list[Line]] = {}
    for line in to_lines(reading.source, sorted(picked.messages.items())):
        by_host.setdefault(host or line.host, []).append(line)
    for name, lines in by_host.items():
        reading.messages.scan(Origin(name), lines, vocabulary, repeats)


def _read_output(reading: Reading, output: list[Numbered], vocabulary: Vocabulary, host: str) -> None:
    from ibdoctor.readers.paste.prefixes import to_lines
    from ibdoctor.readers.paste.segments import blocks

    for block in blocks(to_lines(reading.source, output), host):
        hits = vocabulary.matcher.scan(" ".join(" ".join(line.body for line in block.lines).split()).encode())
        reading.run_readers(block, (tool for n in dict.fromkeys(n for _, n in hits) for tool in vocabulary.tools[n]))
