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


class LoadedModules(Value, frozen=True):
    quote: Quote
    modules: Mapping[str, Quote]
    searched: str | None = ""
    """The filter that the listing went through: '' for none, None where that is unknown."""

    def lacks(self, module: str) -> bool:
        """Whether it is absent from a listing that would have shown it."""
        if module in self.modules or self.searched is None:
            return False
        return any(word in module for word in self.searched.split("|"))


class ModuleFile(Value, frozen=True):
    """A kernel module on disk."""

    name: str
    path: Fact[str]
    built_for: Fact[str] | None = None


class VendorStack(Value, frozen=True):
    """The installed release of MLNX_OFED or DOCA-OFED."""

    release: Fact[str]


class Distribution(Value, frozen=True):
    name: Fact[str]


class BootOptions(Value, frozen=True):
    quote: Quote
    options: tuple[str, ...]


class SecureBoot(Value, frozen=True):
    enabled: Fact[bool]


class LnetInterface(Value, frozen=True):
    """A local o2ib network interface of Lustre's LNet."""

    nid: str
    up: Fact[bool]


class RefusedWrite(Value, frozen=True):
    """A setting that the kernel would not take."""

    quote: Quote
    command: str
    error: str


class ModuleParameter(Value, frozen=True):
    name: str
    value: Fact[int]


class AdapterTemperature(Value, frozen=True):
    celsius: Fact[int]
