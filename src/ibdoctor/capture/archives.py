"""Reads through compression and archives as a stream. Nothing is written to disk."""

import io
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import IO, TYPE_CHECKING, cast

from ibdoctor.capture.layouts import is_worth_reading
from ibdoctor.model import limits
from ibdoctor.model.documents import Document
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MakeDocument = Callable[[IO[bytes], str, str | None], Document]
"""Takes the content, its full name, and its path within an archive if it has one."""

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\x00": "lzma", b"BZh": "bz2"}
_TAR_BLOCK = 512


def unpack(stream: IO[bytes], name: str, document: MakeDocument) -> Iterator[Document | Gap]:
    return _Unpacker(stream, document).contents(name)


class _Resumed(io.RawIOBase):
    """A stream with its first bytes put back. It reports what passes, and words every failure alike."""

    def __init__(self, head: bytes, rest: IO[bytes], passed: Callable[[int], None]) -> None:
        self._head, self._rest, self._passed = head, rest, passed

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.readall()
        if self._head:
            data, self._head = self._head[:size], self._head[size:]
            return data
        data = _read(self._rest, size)
        self._passed(len(data))
        return data

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)


def _read(stream: IO[bytes], size: int) -> bytes:
    """One underlying read, so that what came before a damaged spot is not lost with it."""
    try:
        return cast("bytes", getattr(stream, "read1", stream.read)(size))
    except InputError:
        raise
    except Exception as error:  # zlib, lzma, tarfile and zipfile share no base class.
        raise _damaged(error) from error


def _damaged(error: Exception) -> InputError:
    why = (
        "it needs more memory than there is"
        if isinstance(error, MemoryError)
        else f"it is cut off or damaged ({error})"
    )
    return InputError(f"{why}; what came before was read")


class _Unpacker:
    def __init__(self, stream: IO[bytes], document: MakeDocument) -> None:
        self._stream, self._document = stream, document
        self._packed = self._expanded = self._members = 0

    def contents(self, name: str) -> Iterator[Document | Gap]:
        try:
            yield from self._open(self._stream, name, member=None, depth=0, passed=self._count_packed)
        except InputError as error:
            yield Gap(name, str(error), requested=True)

    def _count_packed(self, size: int) -> None:
        self._packed += size

    def _count_expanded(self, size: int) -> None:
        self._expanded += size
        if self._expanded > limits.EXPANSION_GRACE_BYTES + limits.EXPANSION_RATIO * self._packed:
            raise InputError(f"it expands past the limit of {limits.EXPANSION_RATIO} times its size")

    def _open(
        self, stream: IO[bytes], name: str, member: str | None, depth: int, passed: Callable[[int], None]
    ) -> Iterator[Document | Gap]:
        head = b""
        while len(head) < _TAR_BLOCK and (more := _read(stream, _TAR_BLOCK - len(head))):
            head += more
        passed(len(head))
        # A terminal says 'end of file' once, and would wait if asked again.
        rest = stream if len(head) == _TAR_BLOCK else io.BytesIO()
        whole = cast("IO[bytes]", _Resumed(head, rest, passed))
        compression = next((module for magic, module in _COMPRESSIONS.items() if head.startswith(magic)), None)
        is_tar, is_zip = head[257:262] == b"ustar", head.startswith(b"PK\x03\x04")
        if not (compression or is_tar or is_zip):
            yield self._document(whole, name, member)
        elif depth >= 2 * limits.ARCHIVE_DEPTH:
            yield Gap(name, f"it is nested past the limit of {limits.ARCHIVE_DEPTH} archives", requested=True)
        elif compression:
            expanded = import_module(compression).open(whole)
            yield from self._open(expanded, name, member, depth + 1, self._count_expanded)
        else:
            members = _tar_members(whole) if is_tar else self._zip_members(stream if depth == 0 else None, whole)
            yield from self._archive(members, name, depth + 2 - depth % 2)

    def _archive(
        self, members: Iterator[tuple[str, IO[bytes] | None]], name: str, depth: int
    ) -> Iterator[Document | Gap]:
        try:
            for member, content in members:
                self._members += 1
                if self._members > limits.ARCHIVE_MEMBERS:
                    raise InputError(f"it has more members than the limit of {limits.ARCHIVE_MEMBERS:,}")
                if content is not None and is_worth_reading(member):
                    yield from self._member(content, f"{name}/{member}", member, depth)
                    self._count_expanded(0)
        except InputError:
            raise
        except Exception as error:  # As in _read.
            raise _damaged(error) from error

    def _member(self, content: IO[bytes], name: str, member: str, depth: int) -> Iterator[Document | Gap]:
        try:
            yield from self._open(content, name, member, depth, self._count_expanded)
        except InputError as error:
            yield Gap(name, str(error), requested=True)

    def _zip_members(self, file: IO[bytes] | None, whole: IO[bytes]) -> Iterator[tuple[str, IO[bytes] | None]]:
        """A zip's index is at its end, so one that is not a file of its own is held in memory."""
        import zipfile

        if file is not None and file.seekable():
            self._count_packed(file.seek(0, io.SEEK_END))
        else:
            data = io.BufferedReader(cast("io.RawIOBase", whole)).read(limits.ZIP_IN_ARCHIVE_BYTES + 1)
            if len(data) > limits.ZIP_IN_ARCHIVE_BYTES:
                limit = limits.ZIP_IN_ARCHIVE_BYTES // limits.MIB
                raise InputError(f"a zip in a pipe or another archive is over the limit of {limit} MiB")
            file = io.BytesIO(data)
        with zipfile.ZipFile(file) as archive:
            for info in archive.infolist():
                with archive.open(info) as content:
                    yield info.filename, None if info.is_dir() else content


def _tar_members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes] | None]]:
    import tarfile

    position = next_header = 0

    def bound_headers(size: int) -> None:
        """tarfile holds an extended header in memory, however long it claims to be."""
        nonlocal position
        position += size
        if position > next_header + limits.TAR_HEADER_BYTES:
            raise InputError(f"a member's header is over the limit of {limits.TAR_HEADER_BYTES // limits.MIB} MiB")

    bounded = cast("IO[bytes]", _Resumed(b"", stream, bound_headers))
    with tarfile.open(fileobj=bounded, mode="r|", bufsize=1 << 16) as archive:
        while info := archive.next():
            next_header = archive.offset
            yield info.name.removeprefix("./"), archive.extractfile(info) if info.isfile() else None
        if archive.fileobj and archive.fileobj.tell() < archive.offset + _TAR_BLOCK:
            raise EOFError("it has no end mark")
