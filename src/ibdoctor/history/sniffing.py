"""Tells a history from text, without the cost of importing SQLite."""

import os
from pathlib import Path

_MAGIC = b"SQLite format 3\0"


def is_database(path: str | os.PathLike[str]) -> bool:
    try:
        # What is read from a pipe would be lost to its real reader.
        if path == "-" or not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False
