"""What active tests between nodes found."""

from collections.abc import Mapping
from enum import Enum
from ipaddress import IPv4Interface

from ibdoctor.model.evidence import Fact, Quote, Value
from ibdoctor.model.subjects import Place

PROGRAM = "ibdoctor-probe"
"""The first word of the command of every section that a probe writes."""


class ProbeTest(Enum):
    LAUNCH = "launch"
    IPOIB = "ipoib"
    BANDWIDTH = "bandwidth"
    LATENCY = "latency"
    MPI = "mpi"

    @property
    def loads_links(self) -> bool:
        return self not in (ProbeTest.LAUNCH, ProbeTest.IPOIB)


class Channel(Enum):
    """What one trial tried. The launch test tries two things, and each other test one."""

    SSH = "ssh"
    TCP = "tcp"
    IPOIB = "ipoib"
    BANDWIDTH = "bandwidth"
    LATENCY = "latency"
    MPI = "mpi"

    @property
    def unit(self) -> str:
        """Empty where a trial only passes or fails."""
        return {Channel.BANDWIDTH: "Gb/s", Channel.LATENCY: "us"}.get(self, "")


class Outcome(Enum):
    PASSED = "passed"
    FAILED = "failed"
    UNTESTED = "untested"


class Trial(Value, frozen=True):
    """One attempt in one direction. It is a record of the sender's host: see `cluster.all(Trial)`."""

    quote: Quote
    channel: Channel
    round: int
    rail: str
    """Trials of one channel and rail are comparable. Empty for tests of whole nodes."""
    sender: Place
    receiver: Place
    outcome: Outcome
    """A measurement that was taken has passed, however poor it is; `probing.judging` says what is slow."""
    note: str = ""
    """Why it failed or was not made."""
    measured: float | None = None
    """In the channel's unit."""


class Address(Value, frozen=True):
    quote: Quote
    interface: str
    address: IPv4Interface
    mtu: int
    is_ipoib: bool


class Survey(Value, frozen=True):
    """What a node says of itself before any test."""

    addresses: tuple[Address, ...]
    programs: frozenset[str]
    """Those that it has, of the ones that the tests use."""
    other_users: tuple[str, ...]
    """Who else is computing on it."""


class Answers(Value, frozen=True):
    """The address that a node finds for each of its peers' names; empty where it finds none."""

    addresses: Mapping[str, Fact[str]]


class RankReport(Value, frozen=True):
    """What one rank of the MPI test saw from inside the job."""

    quote: Quote
    transport: str
    """'tcp', 'verbs', 'psm' or 'unknown'."""
    library: str
    microseconds: float
    gigabits: float
