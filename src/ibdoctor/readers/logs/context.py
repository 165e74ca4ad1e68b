"""Finds the times nearest to the messages of a job's log that have none, as NCCL's and most MPIs' do not."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO

from ibdoctor.model.events import Sighting
from ibdoctor.model.evidence import Quote
from ibdoctor.model.history import LogContext
from ibdoctor.readers.logs.timestamps import MONTHS, moment

_LINES_AROUND = 2000
_LONGEST_LINE = 300
_STAMP = re.compile(
    r"(?P<whole>\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|(?<=\[)1\d{9}\.\d+(?=\]))"
    # glog, as PyTorch writes it: E0501 or E501 is an error on the first of May.
    r"|\b[IWEF](?P<month>0?[1-9]|1[0-2])(?P<day>\d\d) (?P<time>\d\d:\d\d:\d\d)"
)


def contexts(log: IO[bytes], messages: Sequence[Quote], modified: float) -> Iterator[LogContext]:
    """One pass, however many messages."""
    numbered = enumerate(log, 1)
    nearby: deque[tuple[int, bytes]] = deque(maxlen=2 * _LINES_AROUND)
    for message in sorted(messages, key=lambda quote: quote.line):
        nearby.extend(islice(numbered, message.line + _LINES_AROUND - (nearby[-1][0] if nearby else 0)))
        before = _first_time(message.source, (each for each in reversed(nearby) if each[0] <= message.line))
        after = _first_time(message.source, (each for each in nearby if each[0] >= message.line))
        yield LogContext(message, before, after, modified)


def _first_time(source: str, lines: Iterable[tuple[int, bytes]]) -> Sighting | None:
    for number, line in lines:
        text = line[:_LONGEST_LINE].decode(errors="replace").rstrip()
        if found := _STAMP.search(text):
            stamp = found["whole"] or f"{MONTHS[int(found['month']) - 1]} {found['day']} {found['time']}"
            if time := moment(stamp):
                return Sighting(Quote(source, number, text), time)
    return None
