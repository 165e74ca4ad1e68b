"""A scan's text: held compressed until it is read, and saved as a tar.gz of plain files."""

import io
import time
import zlib
from collections.abc import Sequence
from typing import IO

from ibdoctor.model import frames
from ibdoctor.model.documents import Document
from ibdoctor.model.evidence import Gap


def held(name: str, text: bytes) -> Document:
    """A document that can be opened any number of times, at a tenth of the memory."""
    packed = zlib.compress(text, 1)
    return Document(name, lambda: io.BytesIO(zlib.decompress(packed)))


def hold(document: Document) -> Document:
    with document.open() as stream:
        return held(document.name, stream.read())


def write_scan(stream: IO[bytes], sources: Sequence[Document | Gap]) -> None:
    import tarfile

    now = time.time()
    gaps = (frames.frame_gap(each) for each in sources if isinstance(each, Gap))
    manifest = Document.of(frames.SCAN, frames.frame("", f"{frames.SCAN} {frames.VERSION}", now, "") + "".join(gaps))
    documents = (each for each in sources if isinstance(each, Document))
    with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=6) as archive:
        for document in (manifest, *documents):
            with document.open() as content:
                text = content.read()
            member = tarfile.TarInfo(document.name.replace("/", "_"))
            member.size, member.mtime, member.mode = len(text), int(now), 0o600
            archive.addfile(member, io.BytesIO(text))
