"""What nodes are compared on, and the results of comparing them."""

from enum import Enum

from ibdoctor.model.evidence import Fact, Gap, Quote, Value
from ibdoctor.model.host import Host
from ibdoctor.model.subjects import Place


class Aspect(Enum):
    """Counters, addresses, GUIDs and LIDs differ on every node, so none of them is here."""

    ADAPTER = "adapter"
    FIRMWARE = "firmware"
    PCIE = "PCIe link"
    LINK_LAYER = "link layer"
    LINK = "link"
    STATE = "state"
    SPEED = "speed"
    WIDTH = "width"
    RATE = "rate"
    PORT_MTU = "active MTU"
    KEYS = "partition keys"
    CABLE = "cable part"
    IPOIB = "IPoIB state"
    CARRIER = "carrier"
    MODE = "mode"
    MTU = "MTU"
    KERNEL = "kernel"
    DRIVER = "driver version"
    STACK = "OFED release"
    DISTRIBUTION = "distribution"
    BOOT_OPTIONS = "IOMMU and PCI boot options"
    MODULE = "module"
    MEMLOCK = "locked-memory limit"
    MPI = "Open MPI"
    UCX = "UCX"
    PACKAGE = "package"
    SETTING = "setting"
    FIREWALL = "firewall"
    ADDRESS = "address"


class LooseValues(Value, frozen=True):
    """Values of a node's adapters and ports, with nothing to say which is whose. They serve only to compare nodes."""

    firmware: tuple[Fact[str], ...]
    rates: tuple[Fact[float], ...]


class Trait(Value, frozen=True):
    """One aspect of one node, or of a part of it."""

    aspect: Aspect
    part: str
    """A port, interface, module or the like; empty for the whole node."""
    value: str
    quote: Quote
    place: Place
    amount: float | None = None
    """Where more is better."""
    scope: str = ""
    """Only traits with the same scope, such as a board id, can be expected to agree."""

    @property
    def label(self) -> str:
        if self.aspect in (Aspect.MODULE, Aspect.PACKAGE, Aspect.SETTING):
            return f"{self.aspect.value} {self.part}"
        return f"{self.part} {self.aspect.value}".strip()


class Variant(Value, frozen=True):
    value: str
    holders: tuple[tuple[Host, Trait], ...]

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(host.name for host, _ in self.holders))

    @property
    def trait(self) -> Trait:
        return self.holders[0][1]


class Spread(Value, frozen=True):
    """A trait on which peers disagree, commonest value first."""

    label: str
    variants: tuple[Variant, ...]


class PeerGroup(Value, frozen=True):
    """Nodes with the same role and the same kinds of adapter."""

    label: str
    hosts: tuple[str, ...]
    spreads: tuple[Spread, ...]


class Change(Value, frozen=True):
    what: str
    before: str
    after: str
    hosts: tuple[str, ...] = ()


class Comparison(Value, frozen=True):
    names: tuple[str, str]
    changes: tuple[Change, ...]
    not_checked: tuple[Gap, ...]
