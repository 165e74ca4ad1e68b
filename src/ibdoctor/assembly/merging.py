"""Combines two partial records of one thing."""

from typing import Any, TypeVar

from msgspec.structs import astuple, replace

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import Cable, Port

V = TypeVar("V", bound=Value)

_CHANGES_WORTH_KEEPING = ("state", "physical", "rate", "speed", "lanes", "lid", "sm_lid", "link_layer")


def merge(earlier: V, later: V) -> V:
    """The later reading wins a conflict; where the two agree, the earlier line stays the quote."""
    return type(earlier)(*map(_merge_field, astuple(earlier), astuple(later)))


def merge_ports(earlier: Port, later: Port) -> Port:
    if not any(_conflict(getattr(earlier, name), getattr(later, name)) for name in _CHANGES_WORTH_KEEPING):
        return merge(earlier, later)
    # The link has changed, so what was read about the old one no longer holds.
    kept = replace(earlier, state=None, physical=None, rate=None, speed=None, lanes=None, status_opcode=None)
    return replace(merge(kept, later), earlier=(*earlier.earlier, replace(earlier, earlier=(), samples=())))


def _conflict(earlier: Fact[Any] | None, later: Fact[Any] | None) -> bool:
    return earlier is not None and later is not None and earlier.value != later.value


def _merge_field(earlier: Any, later: Any) -> Any:
    if not earlier or not later:
        return earlier or later
    if isinstance(earlier, Fact):
        return later if _conflict(earlier, later) else earlier
    if isinstance(earlier, Cable):
        return merge(earlier, later)
    return earlier + later if isinstance(earlier, tuple) else earlier
