"""Subnet managers, partitions and IPoIB."""

from enum import IntEnum
from ipaddress import IPv4Interface

from ibdoctor.model.evidence import Fact, Quote, Value

DEFAULT_PARTITION = 0x7FFF
FULL_MEMBER = 0x8000


def partition_of(pkey: int) -> int:
    return pkey & ~FULL_MEMBER


def broadcast_partition(mgid: int) -> int | None:
    """The partition whose IPv4 broadcast group this is, or None for any other group."""
    is_broadcast = (mgid >> 96) & 0xFFFF == 0x401B and mgid & (1 << 80) - 1 == 0xFFFFFFFF
    return partition_of((mgid >> 80) & 0xFFFF) if is_broadcast else None


class Interface(Value, frozen=True):
    """An IPoIB interface."""

    quote: Quote
    name: str
    device: str = ""
    port: int = 0
    port_guid: Fact[int] | None = None
    parent: str = ""
    enabled: Fact[bool] | None = None
    carrier: Fact[bool] | None = None
    mtu: Fact[int] | None = None
    mode: Fact[str] | None = None
    pkey: Fact[int] | None = None
    addresses: Fact[tuple[IPv4Interface, ...]] | None = None
    """Empty only where the listing would have shown one."""


class MulticastGroup(Value, frozen=True):
    mgid: Fact[int]
    mtu: Fact[int] | None = None
    rate: Fact[float] | None = None


class GroupListing(Value, frozen=True):
    """The groups that the subnet manager shows to the asking port."""

    quote: Quote
    groups: tuple[MulticastGroup, ...]
    complete: bool

    def broadcast_group(self, partition: int) -> MulticastGroup | None:
        return next((g for g in self.groups if broadcast_partition(g.mgid.value) == partition), None)


class PartitionRule(Value, frozen=True):
    quote: Quote
    partition: int
    ipoib: bool
    mtu: int
    rate: float
    everyone: bool | None
    """Whether every adapter is a full member (True), a limited one (False) or neither (None)."""
    members: tuple[tuple[int, bool], ...]
    """Port GUIDs, each with whether it is a full member."""


class PartitionFile(Value, frozen=True):
    quote: Quote
    rules: tuple[PartitionRule, ...]
    complete: bool


class ManagerState(IntEnum):
    INACTIVE = 0
    DISCOVERING = 1
    STANDBY = 2
    MASTER = 3


class SubnetManager(Value, frozen=True):
    guid: int
    lid: int
    priority: int
    state: Fact[ManagerState]
    listing: Quote | None = None
    """Managers that share this were reported by one query, so at one time and in one subnet."""


class ManagerSettings(Value, frozen=True):
    """opensm.conf, without its keys."""

    port_guid: Fact[int] | None = None
    virtualization: Fact[int] | None = None
    """virt_enabled: 0 leaves virtual ports alone, 1 switches them off and 2 serves them."""


class LaneMap(Value, frozen=True):
    """A port's virtual lane for each service level."""

    lid: int
    lanes: Fact[tuple[int, ...]]


class LaneWeights(Value, frozen=True):
    """The virtual lanes to which either arbitration table of a port gives any weight."""

    lid: int
    served: Fact[frozenset[int]]


class VirtualFunction(Value, frozen=True):
    """An SR-IOV function, as its host's physical interface lists it."""

    quote: Quote
    interface: str
    index: int
    port_guid: int | None
    link_state: str
