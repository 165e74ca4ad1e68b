"""Every link's tracker, and the records that they come to."""

import sqlite3
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from ibdoctor.history.database import open_to_read, setting
from ibdoctor.history.quoting import Quoter
from ibdoctor.history.records import TOOL, link_records, origin_of
from ibdoctor.history.rows import TELLING, Row, sampled_spans, stored_links, stored_rows
from ibdoctor.history.spells import is_blind
from ibdoctor.history.steps import Motion
from ibdoctor.history.store import Store
from ibdoctor.history.tracker import Tracker
from ibdoctor.model.documents import Origin, Record
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap
from ibdoctor.model.hardware import PortState
from ibdoctor.model.history import (
    ALWAYS,
    SETTLE_SECONDS,
    Coverage,
    LinkReading,
    Presence,
    Sample,
    Scope,
    Trouble,
    Window,
    clock_time,
)

# On a busy fabric most rows are about waits that came and went. The old ones are read only for a window.
_SECONDS_OF_WAITS = 6 * 3600


class Ledger:
    """Most links of a fabric never have anything to tell, and those get no tracker."""

    def __init__(self, source: str, settle: float, window: Window = ALWAYS, baseline: float | None = None) -> None:
        """What happened up to the reading taken at `baseline` is forgotten."""
        self.quote, self._settle, self._window, self._baseline = Quoter(source), settle, window, baseline
        self._trackers: dict[str, Tracker] = {}
        self._last: dict[str, Row] = {}
        self._coverage: dict[Scope, Coverage] = {}
        self._damaged_rows = 0

    def replay(self, connection: sqlite3.Connection) -> None:
        """For a diagnosis, with the rows that only the plots of a node's links need."""
        if last := self._cover(connection):
            plotted = last if Scope.FABRIC in self._coverage else self._window.since
            wanted = f"({TELLING} OR time >= ?) AND (time <= ? OR since < ?)"
            waits = last - _SECONDS_OF_WAITS if self._window.since == ALWAYS.since else self._window.since
            links = stored_links(connection, self._note_damage)
            self._fold(stored_rows(connection, links, self._note_damage, wanted, waits, plotted, last, last))

    def resume(self, store: Store) -> None:
        """For a watch. Of a link to which nothing has happened, the last row says it all."""
        waits = (self._cover(store.connection) or 0) - _SECONDS_OF_WAITS
        eventful, told = store.eventful_links(self._baseline), {}
        for key, tail in store.tails.items():
            if (number := store.link_ids[key]) in eventful or _is_remarkable(tail.reading):
                told[number] = tail.link
            else:
                self._last[key] = tail
        wanted = f"{TELLING} AND link IN ({','.join(map(str, told))})"
        self._fold(stored_rows(store.connection, told, self._note_damage, wanted, waits))

    def _cover(self, connection: sqlite3.Connection) -> float | None:
        """Returns the time of the last sample."""
        for scope in Scope:
            spans, samples = sampled_spans(connection, scope, self._window)
            if samples:
                self._coverage[scope] = Coverage(self.quote.source, scope, spans, samples, 0, self._window)
        return max((each.spans[-1].until for each in self._coverage.values()), default=None)

    def add(self, sample: Sample, rows: Iterable[Row]) -> None:
        known = self._coverage.get(sample.scope) or Coverage(
            self.quote.source, sample.scope, (Window(sample.time, sample.time),), 0, 0
        )
        spans = (*known.spans[:-1], Window(known.spans[-1].since, sample.time))
        self._coverage[sample.scope] = replace(known, spans=spans, samples=known.samples + 1)
        self._fold(rows)

    def tracker(self, key: str) -> Tracker:
        """Brought up to the link's last row."""
        row, tracker = self._last[key], self._trackers.get(key)
        if tracker is None:
            tracker = self._trackers[key] = Tracker(row.link, row.reading, row.id, self.quote, self._settle)
        elif tracker.latest is not row.reading:
            tracker.add(row.reading, row.id)
        return tracker

    def records(self, only: str | None = None, *, with_restarts: bool = False) -> Iterator[Record]:
        """Of all links, or of the one on trial. Restarts matter only beside a log or in a window."""
        rows = [self._last[only]] if only else self._last.values()
        rows = [row for row in rows if row.reading.time >= self._window.since]
        kinds = set(Trouble) if with_restarts else set(Trouble) - {Trouble.RESTART}
        told = (row for row in rows if (it := self._trackers.get(row.link.key)) and (only or _has_news(it, kinds)))
        yield from link_records([self.tracker(row.link.key).history(row.link) for row in told])
        ends = Counter(len(row.link.places) for row in rows if row.reading.presence is not Presence.REPLACED)
        for scope in self._scopes(on_trial=bool(only)) if rows else ():
            links = {Scope.NODE: ends[1], Scope.FABRIC: ends[2]}.get(scope, ends.total())
            yield Record(origin_of(rows[-1].link.places), TOOL, replace(self._coverage[scope], links=links))
        if self._damaged_rows:
            yield _gap(self.quote.source, f"{self._damaged_rows:,} of its rows are damaged; the others were read")

    def _scopes(self, *, on_trial: bool) -> list[Scope]:
        """The samples of a trial say nothing of the other links."""
        wide: list[Scope] = [scope for scope in self._coverage if scope is not Scope.LINK]
        return wide if wide and not on_trial else [Scope.LINK]

    def _fold(self, rows: Iterable[Row]) -> None:
        since = self._window.since
        for row in rows:
            key, reading, is_quiet = row.link.key, row.reading, row.motion is Motion.QUIET
            before, tracker = self._last.get(key), self._trackers.get(key)
            if before and (tracker or not is_quiet) and before.reading.time < since <= reading.time:
                self.tracker(key).forget_events()
            if before and not (is_quiet and (tracker is None or tracker.is_at_rest)):
                self.tracker(key).add(reading, row.id)
            self._last[key] = row
            if reading.time == self._baseline:
                self.tracker(key).forget_events()
            elif before is None and _is_remarkable(reading):
                self.tracker(key)

    def _note_damage(self) -> None:
        self._damaged_rows += 1


def _is_remarkable(reading: LinkReading) -> bool:
    """Worth telling even if it never changes: the watching host's own link, or one that is down or cannot count."""
    is_own = len(reading.counts) == 1 or bool(reading.manager)
    return is_own or reading.state is not PortState.ACTIVE or is_blind(reading)


def _has_news(tracker: Tracker, kinds: Container[Trouble]) -> bool:
    return not tracker.is_at_rest or tracker.has_had(kinds) or is_blind(tracker.latest)


def read_history(path: str, window: Window = ALWAYS) -> list[Record]:
    """A history that cannot be read, or has nothing in the window, is a gap."""
    try:
        with closing(open_to_read(Path(path))) as connection:
            settle = setting(connection, "settle")
            ledger = Ledger(path, settle if isinstance(settle, int | float) else SETTLE_SECONDS, window)
            ledger.replay(connection)
            return list(ledger.records(with_restarts=True)) or [_gap(path, _why_empty(connection))]
    except (sqlite3.Error, InputError) as error:
        return [_gap(path, str(error))]


def _why_empty(connection: sqlite3.Connection) -> str:
    spans = [span for scope in Scope for span in sampled_spans(connection, scope, ALWAYS)[0]]
    if not spans:
        return "it has no readings of any link"
    first, last = min(span.since for span in spans), max(span.until for span in spans)
    return f"it has no readings in the time asked for; its samples run from {clock_time(first)} to {clock_time(last)}"


def _gap(source: str, because: str) -> Record:
    return Record(Origin(), "", Gap(source, because, requested=True))
