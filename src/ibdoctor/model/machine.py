"""What tells one kind of node from another, and how long a node has run."""

from ibdoctor.model.evidence import Fact, Value


class Machine(Value, frozen=True):
    model: Fact[str] | None = None
    driver_version: Fact[str] | None = None
    uptime: Fact[float] | None = None
