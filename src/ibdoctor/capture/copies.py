"""Holds a whole input in memory, and packs a copy of it."""

import io
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ibdoctor.capture.files import STANDARD_INPUT, documents
from ibdoctor.capture.layouts import bundled_document
from ibdoctor.model import limits
from ibdoctor.model.documents import Document
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap

MOST_BYTES = limits.GIB
_INNER_ARCHIVE = re.compile(r"[^/]+\.(?:tar|tar\.\w+|t[gx]z|zip)(?=/)")


@dataclass
class Copy:
    """The text files of one input. Bytes that are not UTF-8 survive as lone surrogates."""

    files: list[tuple[str, str]] = field(default_factory=list)
    """Each file's name within the input, and its text."""
    is_bundle: bool = False
    left_out: list[Gap] = field(default_factory=list)

    def documents(self) -> Iterable[Document]:
        for name, text in self.files:
            plain = Document.of(name, _encoded(text))
            yield bundled_document(name, name, plain.open) if self.is_bundle else plain

    def packed(self) -> bytes:
        """One file as it is, and a bundle as a tar.gz whose members have no owner and no time."""
        if not self.is_bundle:
            return _encoded(self.files[0][1])
        import tarfile

        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=6) as archive:
            for name, text in self.files:
                data, member = _encoded(text), tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        return buffer.getvalue()


def read_copy(path: str | os.PathLike[str]) -> Copy:
    path, copy, room = os.fspath(path), Copy(), MOST_BYTES
    inner: dict[str, str] = {}
    for document in documents([path]):
        data = document if isinstance(document, Gap) else _content(document, room)
        if isinstance(data, Gap):
            copy.left_out.append(data)
        elif isinstance(document, Document):
            room -= len(data)
            # A member of an inner archive lands in a folder, whose name must not look like a bundle's.
            name = _INNER_ARCHIVE.sub(
                lambda match: inner.setdefault(match[0], f"archive-{len(inner) + 1}"), _name_within(path, document.name)
            )
            copy.files.append((name, data.decode(errors="surrogateescape")))
            copy.is_bundle |= document.bundled
    if not copy.files:
        reasons = (f"{gap.what}: {gap.because}" for gap in copy.left_out)
        raise InputError(next(reasons, f"{path} holds no file"))
    return copy


def _content(document: Document, room: int) -> bytes | Gap:
    content = bytearray()
    try:
        with document.open() as stream:
            while len(content) <= room and (piece := stream.read(limits.MIB)):
                content += piece
                if b"\0" in content[:1024]:
                    return Gap(document.name, "it is binary or UTF-16, and only plain text can be redacted")
    except (InputError, OSError) as error:
        return Gap(document.name, str(error).removesuffix("; what came before was read"))
    if len(content) > room:
        raise InputError(f"the text is over the limit of {MOST_BYTES // limits.GIB} GiB; redact a part of it")
    return bytes(content)


def _name_within(path: str, name: str) -> str:
    """A folder's own name is kept, since a sosreport's says whose it is."""
    if Path(path).is_dir():
        name = f"{Path(path).resolve().name}/{os.path.relpath(name, path)}"
    else:
        name = name.removeprefix(("stdin" if path == STANDARD_INPUT else path) + "/")
    parts = [part for part in name.split("/") if part not in ("", ".", "..")]
    return re.sub(r"\.(?:gz|xz|bz2)$", "", "/".join(parts))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
