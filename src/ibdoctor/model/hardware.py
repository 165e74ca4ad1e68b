"""Adapters, their ports and cables. Any fact may be unknown."""

import re
from collections.abc import Mapping
from enum import Enum, IntEnum

from ibdoctor.model.evidence import Fact, Quote, Value, value_of
from ibdoctor.model.rates import Speed

MST_DEVICE = re.compile(r"mt(\d{3,5})_pci(?:conf|_cr)\d+(?:\.\d)?")


class PortState(IntEnum):
    DOWN = 1
    INIT = 2
    ARMED = 3
    ACTIVE = 4


class PhysicalState(IntEnum):
    SLEEP = 1
    POLLING = 2
    DISABLED = 3
    TRAINING = 4
    LINK_UP = 5
    ERROR_RECOVERY = 6
    PHY_TEST = 7


class LinkLayer(Enum):
    INFINIBAND = "InfiniBand"
    ETHERNET = "Ethernet"


class ModuleReading(Value, frozen=True):
    """One sensor of a cable's module, with the module's own alarm limits."""

    quote: Quote
    name: str
    lanes: tuple[float, ...]
    low: float
    high: float


class Cable(Value, frozen=True):
    part: Fact[str] | None = None
    serial: Fact[str] | None = None
    vendor: Fact[str] | None = None
    speeds: Fact[frozenset[Speed]] | None = None
    readings: Fact[tuple[ModuleReading, ...]] | None = None


class CounterSample(Value, frozen=True):
    """Port counters at one time, under perfquery's names."""

    counts: Mapping[str, Fact[int]]
    time: float | None = None
    wide: bool = False
    """The error counters have 64 bits, so 255 or 65535 is a count and not saturation."""
    routine: bool = False
    """Taken along with every other port's, and not because somebody doubts this one."""


class Port(Value, frozen=True):
    device: str
    """The adapter's name, PCI address or mst device. Empty where the tool does not say."""
    number: int
    """Zero where the tool does not say."""
    guid: Fact[int] | None = None
    subnet_prefix: Fact[int] | None = None
    lid: Fact[int] | None = None
    sm_lid: Fact[int] | None = None
    state: Fact[PortState] | None = None
    physical: Fact[PhysicalState] | None = None
    link_layer: Fact[LinkLayer] | None = None
    rate: Fact[float] | None = None
    speed: Fact[Speed] | None = None
    lanes: Fact[int] | None = None
    enabled_speeds: Fact[frozenset[Speed]] | None = None
    supported_speeds: Fact[frozenset[Speed]] | None = None
    enabled_lanes: Fact[frozenset[int]] | None = None
    supported_lanes: Fact[frozenset[int]] | None = None
    active_mtu: Fact[int] | None = None
    max_mtu: Fact[int] | None = None
    capabilities: Fact[int] | None = None
    pkeys: Fact[tuple[int, ...]] | None = None
    """The whole table in index order, without its empty entries."""
    status_opcode: Fact[int] | None = None
    cable: Cable | None = None
    samples: tuple[CounterSample, ...] = ()
    earlier: tuple["Port", ...] = ()
    """What was known before a later reading contradicted it, oldest first."""
    error_rate: Fact[float] | None = None
    """Bit errors per bit after correction. The raw rate is no measure of health."""
    next_link_layer: Fact[LinkLayer] | None = None
    """What the firmware is set to start the port as."""

    @property
    def is_ethernet(self) -> bool:
        return value_of(self.link_layer or self.next_link_layer) is LinkLayer.ETHERNET

    @property
    def is_active(self) -> bool:
        return value_of(self.state) is PortState.ACTIVE

    @property
    def has_link(self) -> bool:
        """A rate means something only while this holds."""
        if self.state is not None:
            return self.state.value > PortState.DOWN
        return value_of(self.physical) is PhysicalState.LINK_UP


def named_by_lid(lid: int) -> str:
    """Stands for the device behind a queried LID, which may be a switch or another host's."""
    return f"LID {lid}"


class Adapter(Value, frozen=True):
    quote: Quote
    name: str = ""
    pci_address: str = ""
    """With its domain, as in 0000:3b:00.0."""
    guid: Fact[int] | None = None
    system_guid: Fact[int] | None = None
    part_id: Fact[int] | None = None
    """The PCI device id, which verbs prints in decimal as vendor_part_id."""
    firmware: Fact[str] | None = None
    board_id: Fact[str] | None = None
    description: Fact[str] | None = None
    ports: tuple[Port, ...] = ()
    newer_firmware: Fact[str] | None = None
    """A version that the update tool offers for this board."""
    mst_name: str = ""
    """Such as mt4123_pciconf0."""

    @property
    def label(self) -> str:
        return self.name or self.pci_address


class DeviceListing(Value, frozen=True):
    """Every RDMA device that one unfiltered listing showed, which may be none."""

    quote: Quote
    names: tuple[str, ...]
    through_verbs: bool = False
    """Listed by libibverbs, which also needs a provider and /dev/infiniband, and not from sysfs."""
