"""What a sweep knows so far."""

from dataclasses import dataclass, field

from ibdoctor.capture.fabric.attributes import LinkBits, is_linked, status_of
from ibdoctor.model.fabric import NodeKind, PortStatus

NO_FDR10 = (0, 0, 0)


@dataclass(slots=True)
class Tally:
    time: float
    wide: bool
    by_port: dict[int, tuple[int, ...]]
    """The ports that have counted anything."""


@dataclass(slots=True, eq=False)
class Found:
    """A switch, or one port of an adapter or router."""

    number: int
    kind: NodeKind
    guid: int
    port_guid: int
    vendor_id: bytes
    device_id: int
    port_count: int
    pkey_capacity: int
    route: bytes
    entry_port: int
    key: int = field(repr=False)
    description: bytes | None = None
    lid: int = 0
    lmc: int = 0
    sm_lid: int = 0
    speed_generations: int = 0
    demands_key: bool = False
    advertises_manager: bool = False
    manager_state: int | None = None
    pkeys: list[int] | None = None
    firmware: str = ""
    is_read: bool = False
    bits: dict[int, LinkBits] = field(default_factory=dict)
    fdr10: dict[int, tuple[int, ...]] = field(default_factory=dict)
    peers: dict[int, tuple["Found", int]] = field(default_factory=dict)
    lossy: dict[int, tuple[int, int]] = field(default_factory=dict)
    """By port: packets lost, and packets sent."""
    tallies: list[Tally] = field(default_factory=list)
    has_wide_counters: bool | None = None
    is_uncounted: bool = False

    @property
    def is_switch(self) -> bool:
        return self.kind is NodeKind.SWITCH

    @property
    def forwards(self) -> bool:
        """A directed route leaves only the sweeping port and switches."""
        return self.kind is NodeKind.SWITCH or len(self.route) == 1

    def status(self, port: int) -> PortStatus:
        return status_of(self.bits[port], self.speed_generations, self.fdr10.get(port, NO_FDR10))

    def route_through(self, port: int) -> bytes:
        return self.route + bytes((port,))

    def silent_ports(self) -> list[int]:
        return [port for port, bits in self.bits.items() if port not in self.peers and is_linked(bits)]
