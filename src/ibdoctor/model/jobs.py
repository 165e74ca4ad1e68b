"""What a job runs with: its settings, libraries and surroundings."""

from collections.abc import Mapping
from ipaddress import IPv6Address

from ibdoctor.model.evidence import Fact, Quote, Value
from ibdoctor.model.mpi import Version


class Setting(Value, frozen=True):
    """Named as the environment would: `--mca pml ucx` is OMPI_MCA_pml, `srun --mpi` is SLURM_MPI_TYPE."""

    name: str
    value: Fact[str]


class HostsFile(Value, frozen=True):
    quote: Quote
    addresses: Mapping[str, Fact[str]]
    """Each name in lower case, with the first IPv4 address given for it, which is the one that counts."""


class Firewall(Value, frozen=True):
    blocks_inbound: Fact[bool]
    """Whether connections that no rule allows are refused or dropped."""


class DeviceFiles(Value, frozen=True):
    """A listing of /dev/infiniband."""

    quote: Quote
    open_to_all: Mapping[str, Fact[bool | None]]
    """By file name; None where the listing has no modes."""
    complete: bool


class Gid(Value, frozen=True):
    quote: Quote
    device: str
    port: int
    index: int
    address: IPv6Address
    roce_version: int


class GidTable(Value, frozen=True):
    gids: tuple[Gid, ...]
    complete: bool


class Linkage(Value, frozen=True):
    """What ldd resolves for one program."""

    paths: Mapping[str, Fact[str]]
    """By library; empty for one that is not found."""


class UcxBuild(Value, frozen=True):
    version: Fact[Version] | None = None
    without_verbs: Quote | None = None
    """The configure line, if it switches InfiniBand off."""


class UcxResources(Value, frozen=True):
    quote: Quote
    transports: frozenset[str]
    devices: frozenset[str]
    complete: bool


class FabricProviders(Value, frozen=True):
    """The providers that libfabric lists, with layered ones such as verbs;ofi_rxm taken apart."""

    quote: Quote
    names: frozenset[str]
    complete: bool


class SlurmPmiTypes(Value, frozen=True):
    quote: Quote
    names: frozenset[str]


class BenchmarkRow(Value, frozen=True):
    quote: Quote
    message_bytes: int
    average: float
    """In the table's unit."""


class Benchmark(Value, frozen=True):
    """One result table of perftest."""

    device: str
    unit: str
    """'Gb/sec', 'MB/sec', 'MiB/sec' or 'usec'."""
    rows: tuple[BenchmarkRow, ...]


class MpiBenchmark(Value, frozen=True):
    """One result table of a two-rank test on host memory."""

    unit: str
    """'MB/sec' or 'usec'."""
    rows: tuple[BenchmarkRow, ...]
