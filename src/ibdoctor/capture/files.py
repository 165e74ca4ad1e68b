"""Turns the paths that a user names into documents."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Protocol

from ibdoctor.capture.layouts import bundled_document, is_worth_reading
from ibdoctor.model import limits
from ibdoctor.model.documents import Document
from ibdoctor.model.evidence import Gap

STANDARD_INPUT = "-"


class Watcher(Protocol):
    """Wraps each file that is opened, to follow how far reading has come."""

    def __call__(self, stream: IO[bytes], name: str, size: int, /) -> IO[bytes]: ...


def documents(paths: Iterable[str | os.PathLike[str]], watch: Watcher | None = None) -> Iterator[Document | Gap]:
    for path in (os.fspath(each) for each in paths):
        if path == STANDARD_INPUT:
            yield from _unpacked(sys.stdin.buffer, "stdin", path=None)
        elif Path(path).is_dir():
            yield from _folder(path, watch)
        else:
            yield from _file(path, watch, bundled=False)


def _folder(folder: str, watch: Watcher | None) -> Iterator[Document | Gap]:
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names)):
            # A bundle's links repeat its files, or lead out of it to this machine's.
            if is_worth_reading(str(path.absolute())) and path.is_file() and not path.is_symlink():
                yield from _file(str(path), watch, bundled=True)
    yield from (Gap(str(error.filename), str(error.strerror), requested=True) for error in errors)


def _file(path: str, watch: Watcher | None, *, bundled: bool) -> Iterator[Document | Gap]:
    try:
        with Path(path).open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            if size > limits.FILE_BYTES:
                yield Gap(path, f"it is over the limit of {limits.FILE_BYTES // limits.GIB} GiB", requested=True)
                return
            watched = watch(stream, path, size) if watch else stream
            yield from _unpacked(watched, path, str(Path(path).absolute()) if bundled else None)
    except OSError as error:
        yield Gap(path, error.strerror or str(error), requested=True)


def _unpacked(stream: IO[bytes], name: str, path: str | None) -> Iterator[Document | Gap]:
    from ibdoctor.capture.archives import unpack

    def document(content: IO[bytes], full_name: str, member: str | None) -> Document:
        if place := member or path:
            return bundled_document(full_name, place, lambda: nullcontext(content))
        return Document(full_name, lambda: nullcontext(content))

    return unpack(stream, name, document)
