"""Reads stored readings back."""

import sqlite3
from collections.abc import Callable, Iterator
from itertools import groupby

import msgspec

from ibdoctor.history.steps import Motion
from ibdoctor.model.evidence import Value
from ibdoctor.model.history import COUNTERS, LinkReading, Scope, WatchedLink, Window

_LINK = msgspec.json.Decoder(WatchedLink)
_READING = msgspec.json.Decoder(LinkReading)
_LATEST_TIME = 1e11
_SPAN_GRAIN = 600
_WHOLE = {len(COUNTERS)}
_MOTIONS = {each.value: each for each in Motion}

ONLY_TRAFFIC, ONLY_WAITS = 1, 2
"""Values of the column `routine`."""
TELLING = f"(NOT routine OR (routine = {ONLY_WAITS} AND time >= ?))"
"""A condition, which takes the time from which waits are of interest."""


class Row(Value, frozen=True):
    id: int
    link: WatchedLink
    since: float
    motion: Motion
    reading: LinkReading


def stored_links(connection: sqlite3.Connection, damaged: Callable[[], None]) -> dict[int, WatchedLink]:
    links = {}
    for number, description in connection.execute("SELECT id, description FROM links"):
        try:
            links[number] = _LINK.decode(description)
        except (msgspec.DecodeError, TypeError):
            damaged()
    return links


def stored_rows(
    connection: sqlite3.Connection,
    links: dict[int, WatchedLink],
    damaged: Callable[[], None],
    condition: str,
    *values: float,
) -> Iterator[Row]:
    """Each link's rows come oldest first. A damaged row costs only itself."""
    query = f"SELECT id, link, since, motion, reading FROM readings WHERE {condition} ORDER BY id"
    # All at once, so that the watch need not wait for the lock while they are judged.
    for number, link, since, motion, text in connection.execute(query, values).fetchall():
        try:
            yield _checked(Row(number, links[link], float(since), _MOTIONS[motion], _READING.decode(text)))
        except (msgspec.DecodeError, KeyError, TypeError, ValueError):
            damaged()


def sampled_spans(connection: sqlite3.Connection, scope: Scope, window: Window) -> tuple[tuple[Window, ...], int]:
    """The stretches with no long pause between samples, and the number of samples."""
    query = f"""
        SELECT CAST(time / {_SPAN_GRAIN} AS INTEGER) AS grain, min(time), max(time), count(*) FROM samples
        WHERE scope = ? AND time BETWEEN max(?, 0) AND min(?, {_LATEST_TIME}) GROUP BY grain ORDER BY grain
    """
    grains = connection.execute(query, (scope.value, window.since, window.until)).fetchall()
    runs = ([grain for _, grain in run] for _, run in groupby(enumerate(grains), lambda pair: pair[1][0] - pair[0]))
    return tuple(Window(run[0][1], run[-1][2]) for run in runs), sum(grain[3] for grain in grains)


def _checked(row: Row) -> Row:
    reading, link = row.reading, row.link
    ends_agree = len(reading.counts) == len(reading.wide) == len(link.places) == len(link.guids)
    if not (ends_agree and {*map(len, reading.counts)} == _WHOLE and 0 <= reading.time < _LATEST_TIME):
        raise ValueError(row.id)
    return row
