"""Where a fact came from."""

from collections.abc import Iterable
from enum import Enum
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from msgspec import Struct

T = TypeVar("T")


class Value(Struct, frozen=True, gc=False):
    """Base of the model. Nothing here forms a cycle, so the garbage collector may skip it."""

    if TYPE_CHECKING:
        # So that `port and port.rate` has the type that it has at run time.
        def __bool__(self) -> Literal[True]: ...


class Quote(Value, frozen=True):
    """All or part of one line of the input, exactly as it stood."""

    source: str
    line: int
    text: str


def unique_lines(quotes: Iterable[Quote]) -> tuple[Quote, ...]:
    first: dict[tuple[str, int], Quote] = {}
    for quote in quotes:
        first.setdefault((quote.source, quote.line), quote)
    return tuple(first.values())


class Fact(Value, Generic[T], frozen=True):
    value: T
    quote: Quote


def value_of(fact: Fact[T] | None) -> T | None:
    return None if fact is None else fact.value


Proof = Quote | Fact[Any] | None
"""Whatever a check may cite. An unknown fact cites nothing."""


class Clock(Enum):
    UPTIME = "seconds since boot"
    LOCAL = "local time"
    LOCAL_NO_YEAR = "local time without a year"
    UTC = "UTC"


class Moment(Value, frozen=True):
    """A time as a log gave it. Two moments compare only when they share a clock."""

    seconds: float
    clock: Clock


class Excerpt(Value, frozen=True):
    """A stretch of the input, kept so that a quote can be shown in its context."""

    source: str
    first_line: int
    text: str


class Gap(Value, frozen=True):
    """Something that could not be read or checked."""

    what: str
    because: str
    hosts: tuple[str, ...] = ()
    requested: bool = False
    """The user asked for this very thing, so without it the answer cannot be 'healthy'."""


def merged_gaps(gaps: Iterable[Gap]) -> list[Gap]:
    """One for all the hosts that share a reason, those that were asked for first."""
    hosts: dict[tuple[str, str, bool], dict[str, None]] = {}
    for gap in gaps:
        hosts.setdefault((gap.what, gap.because, gap.requested), {}).update(dict.fromkeys(gap.hosts))
    merged = (Gap(what, because, tuple(names), requested) for (what, because, requested), names in hosts.items())
    return sorted(merged, key=lambda gap: not gap.requested)
