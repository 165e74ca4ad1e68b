"""What a site adds to, and leaves out of, a diagnosis. docs/site-file.md describes the keys."""

from msgspec import Struct

from ibdoctor.model.entries import Entry
from ibdoctor.model.events import Signature


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key must be an error, or a rule would be silently off."""


class Ignore(Table, frozen=True):
    id: str
    reason: str
    hosts: str = ""
    ports: tuple[str | int, ...] = ()


class Expectation(Table, frozen=True):
    ports: int
    rate: float = 0
    hosts: str = ""


class Site(Table, frozen=True):
    reference: str = ""
    exclude_adapters: tuple[str, ...] = ()
    drain: tuple[str, ...] | None = None
    expect: tuple[Expectation, ...] = ()
    ignore: tuple[Ignore, ...] = ()
    signature: tuple[Signature, ...] = ()
    finding: dict[str, Entry] = {}
