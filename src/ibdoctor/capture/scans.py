"""A scan's text: held compressed until it is read, and saved as a tar.gz of plain files."""

import io
import time
import zlib
from collections.abc import Iterable
from typing import IO

from ibdoctor.model import frames
from ibdoctor.model.documents import Document
from ibdoctor.model.evidence import Gap


class _Held(Document, frozen=True):
    """It can be opened any number of times, and takes a tenth of the memory."""


def held(name: str, text: bytes) -> Document:
    packed = zlib.compress(text, 1)
    return _Held(name, lambda: io.BytesIO(zlib.decompress(packed)))


def hold_all(sources: Iterable[Document | Gap]) -> list[Document]:
    documents: list[Document] = []
    gaps: list[str] = []
    for source in sources:
        if isinstance(source, Gap):
            gaps.append(frames.frame_gap(source))
        elif isinstance(source, _Held):
            documents.append(source)
        else:
            with source.open() as stream:
                documents.append(held(source.name, stream.read()))
    return [*documents, held(frames.NOT_CHECKED, "".join(gaps).encode())] if gaps else documents


def write_scan(stream: IO[bytes], documents: Iterable[Document]) -> None:
    import tarfile

    now = time.time()
    manifest = Document.of(frames.SCAN, frames.frame("", f"{frames.SCAN} {frames.VERSION}", now, ""))
    with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=6) as archive:
        for document in (manifest, *documents):
            with document.open() as content:
                text = content.read()
            member = tarfile.TarInfo(document.name.replace("/", "_"))
            member.size, member.mtime, member.mode = len(text), int(now), 0o600
            archive.addfile(member, io.BytesIO(text))
