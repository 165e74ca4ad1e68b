"""Switches and the cables between nodes."""

from ibdoctor.model.evidence import Fact, Quote, Value
from ibdoctor.model.hardware import Port
from ibdoctor.model.subjects import Place


class Switch(Value, frozen=True):
    quote: Quote
    guid: int
    name: str
    lid: int | None = None
    device_id: int | None = None
    firmware: Fact[str] | None = None


class LinkEnd(Value, frozen=True):
    place: Place
    port: Port


class Link(Value, frozen=True):
    quote: Quote
    ends: tuple[LinkEnd, LinkEnd]


class Fabric(Value, frozen=True):
    switches: tuple[Switch, ...] = ()
    links: tuple[Link, ...] = ()
