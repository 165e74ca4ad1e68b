"""The cabling plan and the name map, framed so that a saved scan keeps them."""

import codecs
import shlex
from pathlib import Path

from ibdoctor.model.documents import Document
from ibdoctor.model.errors import InputError
from ibdoctor.model.frames import frame
from ibdoctor.model.limits import MIB

_MOST_BYTES = 64 * MIB
_GZIP_SIGNATURE = b"\x1f\x8b"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def framed_file(path: str, command: str) -> Document:
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > _MOST_BYTES:
        raise InputError(f"{path} is over the limit of {_MOST_BYTES // MIB} MiB")
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise InputError(f"{path} is a workbook or an archive; save the sheet as CSV")
    if data.startswith(_GZIP_SIGNATURE):
        raise InputError(f"{path} is compressed; unpack it first")
    text = _decoded(data).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise InputError(f"{path} is not text")
    return Document.of(f"{command}.txt", frame("", f"{command} {shlex.quote(path)}", 0, text))


def _decoded(data: bytes) -> str:
    """Spreadsheets save UTF-8, UTF-16 or the Windows code page."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")
