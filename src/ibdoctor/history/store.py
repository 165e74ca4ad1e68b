"""Writes samples. One sample is one transaction, so a kill or a full disk loses that one at most.

A link gets a new row when something about it changes. While the same things keep moving, its last row is
overwritten instead: counters are running totals, so the rows between would add nothing but size.
"""

import fcntl
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import msgspec

from ibdoctor.history.database import explained, open_to_write, setting, used_bytes
from ibdoctor.history.rows import ONLY_TRAFFIC, ONLY_WAITS, Row, stored_links, stored_rows
from ibdoctor.history.steps import Motion, motion
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Value
from ibdoctor.model.history import Sample

_ENCODE = msgspec.json.Encoder().encode
_DAY = 86400
_QUIET_SECONDS_PER_ROW = 900
_MOVING_SECONDS_PER_ROW = 300
_LINKS_OF_A_NODE = 16
_EVERYDAY = {Motion.QUIET, Motion.WAITING}
# Old samples go in batches, since each batch means folding the rest again.
_SLACK = 1 / 30
_SHARE_DROPPED_WHEN_FULL = 1 / 4


class Retention(Value, frozen=True):
    seconds: float = 30 * _DAY
    bytes: int = 500_000_000


@contextmanager
def open_store(path: Path | None, retention: Retention) -> Iterator["Store"]:
    with ExitStack() as stack:
        with explained("write", path):
            if path:
                _claim(stack.enter_context(path.open("ab")).fileno())
            store = Store(stack.enter_context(closing(open_to_write(path))), path, retention)
        yield store


def _claim(descriptor: int) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise InputError("another `ibdoctor watch` is writing to it") from error


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path | None, retention: Retention) -> None:
        self.connection, self._path, self._retention = connection, path, retention
        self._load()

    def _load(self) -> None:
        links = stored_links(self.connection, lambda: None)
        last_rows = "id IN (SELECT max(id) FROM readings GROUP BY link)"
        self.tails = {row.link.key: row for row in stored_rows(self.connection, links, lambda: None, last_rows)}
        self.link_ids = {link.key: number for number, link in links.items()}
        query = "SELECT (SELECT max(id) FROM links), (SELECT max(id) FROM readings), (SELECT min(time) FROM samples)"
        last_link, last_row, self._oldest = self.connection.execute(query).fetchone()
        self._last_link, self._last_row = last_link or 0, last_row or 0

    def setting(self, name: str) -> object:
        with explained("read", self._path):
            return setting(self.connection, name)

    def eventful_links(self, baseline: float | None) -> set[int]:
        """Those in which more than traffic has moved. A link's first row counts as a change, and follows no other."""
        query = "SELECT DISTINCT link FROM readings WHERE motion AND (since != time OR time = ?)"
        return {link for (link,) in self.connection.execute(query, (baseline,))}

    def forget(self, name: str) -> None:
        with explained("write", self._path), self.connection as database:
            database.execute("DELETE FROM settings WHERE name = ?", (name,))

    def rows_for(self, sample: Sample, *, is_baseline: bool = False) -> list[Row]:
        """What `write` is to store. Nothing has changed yet, so a write that fails leaves no trace."""
        scale = max(1, len(sample.readings) / _LINKS_OF_A_NODE)
        quiet = min(_QUIET_SECONDS_PER_ROW * scale, _DAY)
        # A young history keeps every sample that has something to show.
        moving = min(_MOVING_SECONDS_PER_ROW * min(scale, 12), (sample.time - (self._oldest or sample.time)) / 100)
        longest = {kind: moving for kind in Motion if kind is not Motion.CHANGE} | {Motion.QUIET: quiet}
        rows, last_row = [], self._last_row
        for link, reading in sample.readings:
            tail = self.tails.get(link.key)
            moved = motion(tail.reading, reading) if tail and not is_baseline else Motion.CHANGE
            if tail and moved is tail.motion and 0 <= reading.time - tail.since < longest.get(moved, 0):
                rows.append(Row(tail.id, link, tail.since, moved, reading))
            else:
                last_row += 1
                rows.append(Row(last_row, link, tail.reading.time if tail else reading.time, moved, reading))
        return rows

    def write(self, sample: Sample, rows: list[Row], settings: Mapping[str, object]) -> None:
        links, routine = [], []
        for row in rows:
            tail = self.tails.get(row.link.key)
            if row.link.key not in self.link_ids:
                self._last_link += 1
                self.link_ids[row.link.key] = self._last_link
            if tail is None or (tail.link is not row.link and tail.link != row.link):
                links.append((self.link_ids[row.link.key], _ENCODE(row.link).decode()))
            if tail and tail.id != row.id and (sides := {tail.motion, row.motion}) <= _EVERYDAY:
                routine.append((ONLY_WAITS if Motion.WAITING in sides else ONLY_TRAFFIC, tail.id))
        readings = [
            (row.id, self.link_ids[row.link.key], row.since, row.reading.time, int(row.motion), _ENCODE(row.reading))
            for row in rows
        ]
        with explained("write", self._path), self.connection as database:
            database.execute("INSERT INTO samples VALUES (?, ?)", (sample.time, sample.scope.value))
            database.executemany("REPLACE INTO settings VALUES (?, ?)", settings.items())
            database.executemany("REPLACE INTO links VALUES (?, ?)", links)
            database.executemany("UPDATE readings SET routine = ? WHERE id = ?", routine)
            database.executemany("REPLACE INTO readings VALUES (?, ?, ?, ?, ?, 0, CAST(? AS TEXT))", readings)
        self.tails.update((row.link.key, row) for row in rows)
        self._last_row = max([self._last_row, *(row.id for row in rows)])
        self._oldest = self._oldest or sample.time

    def prune(self, now: float) -> bool:
        """Returns whether anything was dropped. SQLite reuses the space."""
        age, keep = now - (self._oldest or now), self._retention
        with explained("write", self._path):
            if used_bytes(self.connection) > keep.bytes and age > 0:
                horizon = now - min(age * (1 - _SHARE_DROPPED_WHEN_FULL), keep.seconds)
            elif age > keep.seconds * (1 + _SLACK):
                horizon = now - keep.seconds
            else:
                return False
            with self.connection as database:
                database.execute("DELETE FROM samples WHERE time < ?", (horizon,))
                database.execute("DELETE FROM readings WHERE time < ?", (horizon,))
                database.execute("DELETE FROM links WHERE id NOT IN (SELECT link FROM readings)")
            self._load()
        return True
