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

    @property
    def channels(self) -> tuple["Channel", ...]:
        both = {ProbeTest.LAUNCH: (Channel.SSH, Channel.TCP), ProbeTest.MPI: (Channel.MPI, Channel.TRANSPORT)}
        return both.get(self) or (Channel(self.value),)


class Channel(Enum):
    """What one trial tried. A node can be at fault in one channel of a test and not in the other."""

    SSH = "ssh"
    TCP = "tcp"
    IPOIB = "ipoib"
    BANDWIDTH = "bandwidth"
    LATENCY = "latency"
    MPI = "mpi"
    TRANSPORT = "transport"
    """Whether an MPI exchange that worked went over RDMA."""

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

    hostname: str
    addresses: tuple[Address, ...]
    programs: frozenset[str]
    """Those that it has, of the ones that the tests use."""
    other_users: tuple[str, ...]
    """Who else is computing on it."""

    @property
    def routable(self) -> list[Address]:
        return [each for each in self.addresses if not each.address.is_loopback]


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


class Endpoint(Value, frozen=True):
    """One node's part in the trials of one rail."""

    place: Place
    survey: Survey
    ipoib: Address | None = None


class Rail(Value, frozen=True):
    """Endpoints that should all reach each other, by node."""

    name: str
    endpoints: Mapping[str, Endpoint]


class Plan(Value, frozen=True):
    """What a probe would do first. Later rounds depend on what fails."""

    nodes: tuple[str, ...]
    via: str
    commands: Mapping[ProbeTest, str]
    waves: tuple[tuple[tuple[str, str], ...], ...]
    """The first round: senders with their receivers."""
    rounds: int
    forced: bool
