"""Saves a report."""

import os

from ibdoctor.capture.saving import atomic_file


def save_text(path: str | os.PathLike[str], text: str, *, private: bool = False) -> None:
    with atomic_file(path, private=private) as stream:
        stream.write(text.encode(errors="replace"))
