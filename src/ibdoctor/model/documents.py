"""Text on its way from capture to the readers, and records on their way to assembly."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from enum import Enum
from io import BytesIO
from typing import IO

from ibdoctor.model.evidence import Value


class Document(Value, frozen=True):
    """One stream of text. It can be opened once, and only until the next one is asked for."""

    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    host: str = ""
    command: str = ""
    """What produced the text, where its place in a bundle says so."""
    bundled: bool = False
    """Found in a folder or archive: it holds no prose, and may well be of no interest."""

    @classmethod
    def of(cls, name: str, content: str | bytes, host: str = "") -> "Document":
        data = content.encode(errors="replace") if isinstance(content, str) else content
        return cls(name, lambda: BytesIO(data), host)


class Standing(Enum):
    """What the user says of a host."""

    UNKNOWN = "unknown"
    WORKING = "working"
    FAILING = "failing"


class Origin(Value, frozen=True):
    """Whose text this is, as far as the text itself says."""

    host: str = ""
    label: str = ""
    """A description such as 'good node', for text that names no host."""
    standing: Standing = Standing.UNKNOWN


class Record(Value, frozen=True):
    """One partial model value, such as a Port of which only the rate is known."""

    origin: Origin
    tool: str
    item: Value
