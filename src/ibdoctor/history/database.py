"""The history file: its schema, its version, and SQLite's errors in the user's words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ibdoctor.model.errors import InputError

VERSION = 1
_APPLICATION_ID = 0x49424472
_SECONDS_TO_WAIT_FOR_A_LOCK = 30

# The default rollback journal stays: with WAL, a history on a full disk, or copied alone, would not open whole.
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE samples (time REAL NOT NULL, scope TEXT NOT NULL);
CREATE TABLE links (id INTEGER PRIMARY KEY, description TEXT NOT NULL);
CREATE TABLE readings (
    id INTEGER PRIMARY KEY,
    link INTEGER NOT NULL,
    since REAL NOT NULL,      -- the time of this link's row before
    time REAL NOT NULL,
    motion INTEGER NOT NULL,  -- what moved between the two
    routine INTEGER NOT NULL, -- on either side of this row, only traffic moved (1), or waits too (2)
    reading TEXT NOT NULL
);
COMMIT;
"""


def open_to_write(path: Path | None) -> sqlite3.Connection:
    """With no path, the history is kept in memory."""
    connection = _connect(f"{path.absolute().as_uri()}?mode=rwc" if path else ":memory:")
    with _closed_on_error(connection):
        if _is_blank(connection):
            connection.executescript(_SCHEMA)
        _check_version(connection)
    return connection


def open_to_read(path: Path) -> sqlite3.Connection:
    # Not mode=ro: after a kill, the first to open the file has to undo the sample that was in hand.
    connection = _connect(f"{path.absolute().as_uri()}?mode=rw")
    with _closed_on_error(connection):
        if _is_blank(connection):
            raise InputError("it has no samples")
        _check_version(connection)
    return connection


@contextmanager
def explained(doing: str, path: str | os.PathLike[str] | None) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, InputError) as error:
        raise InputError(f"cannot {doing} {path}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot {doing} {path}: {error.strerror}") from error


def setting(connection: sqlite3.Connection, name: str) -> object:
    row = connection.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return row[0] if row else None


def _connect(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, uri=True, timeout=_SECONDS_TO_WAIT_FOR_A_LOCK)


@contextmanager
def _closed_on_error(connection: sqlite3.Connection) -> Iterator[None]:
    try:
        yield
    except BaseException:
        connection.close()
        raise


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    value: int = connection.execute(f"PRAGMA {name}").fetchone()[0]
    return value


def used_bytes(connection: sqlite3.Connection) -> int:
    pages = _pragma(connection, "page_count") - _pragma(connection, "freelist_count")
    return pages * _pragma(connection, "page_size")


def _is_blank(connection: sqlite3.Connection) -> bool:
    return _pragma(connection, "schema_version") == 0


def _check_version(connection: sqlite3.Connection) -> None:
    if _pragma(connection, "application_id") != _APPLICATION_ID:
        raise InputError("it is an SQLite database, but not a history from `ibdoctor watch`")
    if _pragma(connection, "user_version") > VERSION:
        raise InputError("it was written by a newer ibdoctor; upgrade to read it")
