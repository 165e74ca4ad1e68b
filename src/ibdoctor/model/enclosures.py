"""A switch's fans, power supplies and temperature."""

from ibdoctor.model.evidence import Fact, Quote, Value


class Part(Value, frozen=True):
    """A status line, such as that of 'PSU1 DC power' or 'fan'."""

    quote: Quote
    name: str
    is_fan: bool
    is_working: bool


class Enclosure(Value, frozen=True):
    quote: Quote
    description: str
    guid: int
    parts: tuple[Part, ...]
    temperature: Fact[float] | None = None
    temperature_limit: Fact[float] | None = None
