"""Log messages that the knowledge base recognises."""

from collections.abc import Mapping

from msgspec import Struct

from ibdoctor.model.evidence import Moment, Quote, Value

WRAPPED_LINES = 2
"""How many further lines a mail client may have made of one."""
SHORTEST_WRAPPED_LINE = 40


class Signature(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One known message. docs/adding-a-fault.md describes the keys."""

    text: str
    pattern: str = ""
    span: int = WRAPPED_LINES
    name: str = ""
    shows: str = ""
    suggests: str = ""
    hints: tuple[str, ...] = ()
    allows: tuple[str, ...] = ()
    says: str = ""
    values: dict[str, str] = {}
    at_least: int = 1
    last_resort: bool = False
    unless: tuple[str, ...] = ()
    clears: tuple[str, ...] = ()
    sample: str = ""
    source: str = ""

    @property
    def findings(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.shows, self.suggests, *self.hints, *self.allows)))


class Sighting(Value, frozen=True):
    quote: Quote
    time: Moment | None = None


class Event(Value, frozen=True):
    """Every occurrence, in one source, of one message with the same values on one host."""

    signature: Signature
    values: Mapping[str, str]
    """The pattern's named groups, and `device`, `port` and `rank` where the line has them."""
    first: Sighting
    last: Sighting
    count: int = 1

    @property
    def quote(self) -> Quote:
        return self.first.quote
