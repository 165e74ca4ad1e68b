"""A host's operating system and its own health."""

from collections.abc import Mapping

from ibdoctor.model.evidence import Fact, Quote, Value


class Kernel(Value, frozen=True):
    release: Fact[str]


class Packages(Value, frozen=True):
    quote: Quote
    versions: Mapping[str, Fact[str]]
    complete: bool


class MemlockLimit(Value, frozen=True):
    size: Fact[float]
    """Bytes; infinite for 'unlimited'."""
    process: str = "shell"


class NameLookup(Value, frozen=True):
    """What a host answered when asked for one name."""

    quote: Quote
    name: str
    addresses: tuple[str, ...]


class NfsMount(Value, frozen=True):
    quote: Quote
    export: str
    over_rdma: bool


class KernelTrace(Value, frozen=True):
    headline: Quote
    fatal: bool
    """An oops or panic, as opposed to a warning or a hung-task report."""
    frames: tuple[Fact[str], ...]
    """'function [module]', innermost first, without the frames that the kernel marks unsure."""


class CrashRecords(Value, frozen=True):
    """What kdump says of itself, and what it left."""

    armed: Fact[bool] | None = None
    dumps: Fact[int] | None = None


class BoardEvent(Value, frozen=True):
    """An asserted entry in the BMC's event log."""

    quote: Quote
    sensor: str
    event: str
