"""Switches, adapters and the cables between them, as seen from the fabric. Any fact may be unknown.

A fabric has tens of thousands of ports, so one quote stands for all that a line says of a port.
"""

from collections.abc import Iterator, Mapping
from enum import Enum

from ibdoctor.model.enclosures import Enclosure
from ibdoctor.model.evidence import Fact, Quote, Value
from ibdoctor.model.hardware import CounterSample, PhysicalState, PortState
from ibdoctor.model.rates import Speed
from ibdoctor.model.subjects import Place, Subject
from ibdoctor.model.subnet import FULL_MEMBER, ManagerState, MulticastGroup

UNICAST_LIDS = range(1, 0xC000)


def broadcast_mgid(partition: int) -> int:
    return 0xFF12401B << 96 | (partition | FULL_MEMBER) << 80 | 0xFFFFFFFF


class NodeKind(Enum):
    SWITCH = "switch"
    ADAPTER = "adapter"
    ROUTER = "router"


class PortStatus(Value, frozen=True):
    """Ports in the same condition share one of these."""

    state: PortState | None = None
    physical: PhysicalState | None = None
    speed: Speed | None = None
    lanes: int = 0
    mtu: int = 0
    enabled_speeds: frozenset[Speed] = frozenset()
    supported_speeds: frozenset[Speed] = frozenset()
    enabled_lanes: frozenset[int] = frozenset()
    supported_lanes: frozenset[int] = frozenset()
    could_be_speed: Speed | None = None
    """The best that both ends support, where a tool says that the link is below it."""
    could_be_lanes: int = 0

    @property
    def is_down(self) -> bool:
        return self.state is PortState.DOWN or self.physical is PhysicalState.DISABLED


_UNLISTED = PortStatus(PortState.DOWN)


class NodePort(Value, frozen=True):
    quote: Quote
    status: PortStatus


class CounterReading(Value, frozen=True):
    """The counters of one node at one time, under perfquery's names."""

    quote: Quote
    counts: Mapping[int, Fact[Mapping[str, int]]]
    """By port. A port or a counter that is left out was zero."""
    time: float | None = None
    wide: bool = False
    quotes: Mapping[tuple[int, str], Quote] = {}
    """By port and name, for tools that give each counter a line of its own."""


class Trouble(Enum):
    """What went wrong while the fabric was being read."""

    SILENT = "silent"
    """Whatever is behind this port did not answer."""
    LOCKED = "locked"
    """The same, where an M_Key would explain it."""
    LOSSY = "lossy"
    """The cable on this port lost some of the packets sent across it."""
    STOPPED = "stopped"
    """The node said who it is, and then no more."""
    UNCOUNTED = "uncounted"
    """The node did not give its counters."""
    BELOW_GROUP = "below-group"
    """A tool says that the port is too slow for its IPoIB group."""


class Incident(Value, frozen=True):
    quote: Quote
    trouble: Trouble
    port: int = 0


class Manager(Value, frozen=True):
    quote: Quote
    state: ManagerState | None
    """None where the port advertises a subnet manager that does not answer."""


class Node(Value, frozen=True, eq=False):
    """A switch, or one port of an adapter or router: the ports of one card may be on different subnets."""

    quote: Quote
    kind: NodeKind
    description: str
    ports: Mapping[int, NodePort]
    guid: int = 0
    port_guid: int = 0
    lid: int = 0
    lmc: int = 0
    sm_lid: int = 0
    device_id: int = 0
    port_count: int = 0
    firmware: Fact[str] | None = None
    pkeys: Fact[tuple[int, ...]] | None = None
    manager: Manager | None = None
    readings: tuple[CounterReading, ...] = ()
    """Oldest first."""
    incidents: tuple[Incident, ...] = ()
    name: str = ""
    """What findings call the switch or the host. No two switches share one."""
    device: str = ""
    """The adapter's name on its host."""
    tier: int = 0
    """Adapters are 0, leaf switches 1, the switches above them 2, and so on."""

    @property
    def is_switch(self) -> bool:
        return self.kind is NodeKind.SWITCH

    @property
    def is_internal(self) -> bool:
        """The adapter inside a SHARP switch, which has no cable and no host."""
        return "Aggregation Node" in self.description

    @property
    def end(self) -> "End":
        """The one port of an adapter."""
        return End(self, next(iter(self.ports), 0))

    def place(self, port: int = 0) -> Place:
        if self.kind is NodeKind.SWITCH:
            return Place(self.name, port=port, is_switch=True)
        return Place(self.name, self.device, port or self.end.port)

    def samples(self, port: int) -> tuple[CounterSample, ...]:
        """A port's readings as samples. Each has every counter that was not zero in any of them."""
        found = [reading.counts.get(port) or Fact({}, reading.quote) for reading in self.readings]
        names = dict.fromkeys(name for counts in found for name in counts.value)
        return tuple(
            CounterSample(
                {name: Fact(each.value.get(name, 0), reading.quotes.get((port, name), each.quote)) for name in names},
                reading.time,
                reading.wide,
            )
            for reading, each in zip(self.readings, found, strict=True)
        )


class End(Value, frozen=True):
    """One port of one node. It can be a key."""

    node: Node
    port: int

    @property
    def place(self) -> Place:
        return self.node.place(self.port)

    @property
    def quote(self) -> Quote:
        return self.node.ports.get(self.port, self.node).quote

    @property
    def status(self) -> PortStatus:
        """ibnetdiscover leaves out the ports that have no link."""
        listed = self.node.ports.get(self.port)
        return listed.status if listed else _UNLISTED

    @property
    def is_idle(self) -> bool:
        return self.status.is_down


class Link(Value, frozen=True):
    ends: tuple[End, End]
    """A switch before an adapter, and of two switches the one nearer to the hosts."""
    speed: Speed | None = None
    lanes: int = 0

    @property
    def quote(self) -> Quote:
        return self.ends[0].quote

    @property
    def subject(self) -> Subject:
        return Subject((self.ends[0].place, self.ends[1].place))

    @property
    def joins_switches(self) -> bool:
        return self.ends[1].node.kind is NodeKind.SWITCH


class Subnet(Value, frozen=True, eq=False):
    quote: Quote
    nodes: tuple[Node, ...] = ()
    links: tuple[Link, ...] = ()
    time: float | None = None
    swept: bool = False
    """ibdoctor read it, from the first node, and asked for its subnet managers."""
    complete: bool = False
    """Every switch is listed with all its cables. Otherwise this may be scraps of several subnets."""
    prefix: int = 0
    groups: Mapping[int, Fact[MulticastGroup | None]] = {}
    """The IPoIB broadcast group of each partition that could be asked about, or None where there is none."""
    earlier: "Subnet | None" = None
    """The previous listing of the same subnet."""

    def cables(self) -> list[Link]:
        """Without the links inside a switch, and the loopbacks of test benches."""
        return [
            link for link in self.links if (far := link.ends[1].node) is not link.ends[0].node and not far.is_internal
        ]


class Intended(Value, frozen=True):
    """One end of a cable."""

    place: Place
    ends: tuple[End, ...]
    """The ports that would do: several where the plan gives no adapter or no port, none if the node is absent."""

    @property
    def is_absent(self) -> bool:
        return not self.ends

    @property
    def is_switch(self) -> bool:
        return self.place.is_switch

    @property
    def whole(self) -> Place:
        return Place(self.place.node, is_switch=self.is_switch)


class IntendedCable(Value, frozen=True):
    quote: Quote
    ends: tuple[Intended, Intended]
    """An adapter before a switch, and a leaf before a spine."""
    is_planned: bool
    """Otherwise it was seen in an earlier scan."""

    @property
    def both_ways(self) -> tuple[tuple[Intended, Intended], ...]:
        return self.ends, (self.ends[1], self.ends[0])


class Fabric(Value, frozen=True):
    subnets: tuple[Subnet, ...] = ()
    switches: tuple[Node, ...] = ()
    links: tuple[Link, ...] = ()
    intended: tuple[IntendedCable, ...] = ()
    enclosures: tuple[Enclosure, ...] = ()
    peers: Mapping[End, Link] = {}
    """The link at each end that has one."""
    by_port_guid: Mapping[int, Node] = {}
    """Adapter ports, for joining with what their hosts say."""

    def nodes(self) -> Iterator[Node]:
        return (node for subnet in self.subnets for node in subnet.nodes)

    def far_end(self, end: End) -> End | None:
        link = self.peers.get(end)
        return None if link is None else link.ends[link.ends[0] == end]

    def link_of(self, port_guid: int | None) -> Link | None:
        """The cable of a host's port."""
        node = self.by_port_guid.get(port_guid or 0)
        return self.peers.get(node.end) if node else None

    def subject(self, end: End) -> Subject:
        """A port's link, or the port alone if it has none."""
        link = self.peers.get(end)
        return link.subject if link else Subject((end.place,))
