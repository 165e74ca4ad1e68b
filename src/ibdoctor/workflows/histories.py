"""Reads the histories among a diagnosis's inputs, and times the logs that lie beside them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from ibdoctor.history.ledger import read_history
from ibdoctor.model.documents import Record
from ibdoctor.model.events import Event
from ibdoctor.model.history import Window
from ibdoctor.readers.logs.context import contexts

_MOST_MESSAGES_OF_A_LOG = 200


def with_histories(
    texts: Iterable[Record], histories: Sequence[str], others: Sequence[str], window: Window
) -> Iterator[Record]:
    for path in histories:
        yield from read_history(path, window)
    # A pipe cannot be read a second time.
    untimed: dict[str, list[Record]] = {path: [] for path in others if os.path.isfile(path)}
    for record in texts:
        yield record
        if isinstance(event := record.item, Event) and not event.first.time and event.quote.source in untimed:
            untimed[event.quote.source].append(record)
    for path, records in untimed.items():
        yield from _timed(path, records[:_MOST_MESSAGES_OF_A_LOG]) if records else ()


def _timed(path: str, records: Sequence[Record]) -> Iterator[Record]:
    by_quote = {record.item.quote: record for record in records if isinstance(record.item, Event)}
    with suppress(OSError), open(path, "rb") as log:
        for context in contexts(log, list(by_quote), os.path.getmtime(path)):
            yield Record(by_quote[context.line].origin, by_quote[context.line].tool, context)
