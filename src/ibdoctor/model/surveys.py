"""What readers say about a fabric, before assembly joins it."""

from collections.abc import Mapping, Sequence

from ibdoctor.model.enclosures import Enclosure
from ibdoctor.model.evidence import Quote, Value
from ibdoctor.model.fabric import NodeKind, PortStatus, Subnet, Trouble

Wiring = tuple[int, int, int, int]
"""One cable: a node's position in its subnet and its port, then the same for the other end."""


class Survey(Value, frozen=True):
    """A subnet whose nodes are told apart, and as yet have no names, tiers or links."""

    subnet: Subnet
    cables: Sequence[Wiring]


class Mention(Value, frozen=True):
    """As much of a node's identity as one line of a tool's output gives."""

    description: str = ""
    port: int = 0
    kind: NodeKind | None = None
    guid: int = 0
    port_guid: int = 0
    lid: int = 0
    lmc: int = 0
    device_id: int = 0
    port_count: int = 0


class Row(Value, frozen=True):
    """One line about a node, one of its ports, or the cable on that port."""

    quote: Quote
    near: Mention
    far: Mention | None = None
    status: PortStatus | None = None
    counts: Mapping[str, int] | None = None
    trouble: Trouble | None = None
    count_quotes: Mapping[str, Quote] = {}


class LostRoute(Value, frozen=True):
    """A directed route along which a tool got no answer."""

    quote: Quote
    ports: tuple[int, ...]


class Listing(Value, frozen=True):
    """One run of a fabric-wide tool, or some lines of it."""

    tool: str
    rows: Sequence[Row]
    whole_switches: bool = False
    """No line was filtered out, so a switch's ports are listed without a gap."""
    time: float | None = None
    origin_guid: int = 0
    """The port that the tool ran on."""
    lost_routes: Sequence[LostRoute] = ()


class PlannedEnd(Value, frozen=True):
    name: str
    port: int = 0
    device: str = ""
    guid: int = 0
    is_switch: bool = False
    """False also where the plan does not say."""


class PlannedCable(Value, frozen=True):
    quote: Quote
    ends: tuple[PlannedEnd, PlannedEnd]


class Plan(Value, frozen=True):
    cables: tuple[PlannedCable, ...]


class NodeNames(Value, frozen=True):
    """A node-name-map."""

    by_guid: Mapping[int, str]


FABRIC_RECORDS = (Survey, Listing, Plan, NodeNames, Enclosure)
