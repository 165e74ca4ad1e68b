"""What happened to links over time. Times are seconds since the epoch."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import Enum

from ibdoctor.model.events import Sighting
from ibdoctor.model.evidence import Gap, Quote, Value
from ibdoctor.model.hardware import PhysicalState, PortState
from ibdoctor.model.rates import Speed, describe
from ibdoctor.model.subjects import Place, Subject

COUNTERS = (
    "SymbolErrorCounter",
    "LinkErrorRecoveryCounter",
    "PortRcvErrors",
    "LocalLinkIntegrityErrors",
    "ExcessiveBufferOverrunErrors",
    "LinkDownedCounter",
    "PortXmitDiscards",
    "PortXmitWait",
    "PortXmitData",
    "PortRcvData",
)
"""The order is part of the stored format. The physical errors come first."""
SYMBOL, DOWNED, DISCARDS, WAITS, SENT, RECEIVED = 0, 5, 6, 7, 8, 9
ERRORS = range(DOWNED)

Counts = tuple[int | None, ...]
"""One port's COUNTERS. None is unknown."""
UNKNOWN_COUNTS: Counts = (None,) * len(COUNTERS)


NO_MANAGER = -1
UNSAVED = "the latest sample was not stored"
SETTLE_SECONDS = 720
"""How long a link must run clean to count as repaired. NVIDIA judges a link's bit error rate over twelve minutes."""


class Scope(Enum):
    NODE = "node"
    FABRIC = "fabric"
    LINK = "link"


class Presence(Enum):
    SEEN = "seen"
    SILENT = "silent"
    GONE = "gone"
    REPLACED = "replaced"


class WatchedLink(Value, frozen=True):
    """A node sees one end of its link; the fabric sees both."""

    key: str
    """Has the GUIDs in it, so that a new adapter starts a new history."""
    places: tuple[Place, ...]
    guids: tuple[int, ...]


class LinkReading(Value, frozen=True, array_like=True):
    """One link at one time. The order of the fields is part of the stored format."""

    time: float
    presence: Presence
    state: PortState | None = None
    physical: PhysicalState | None = None
    speed: Speed | None = None
    lanes: int | None = None
    counts: tuple[Counts, ...] = ()
    """For each end."""
    wide: tuple[bool, ...] = ()
    """For each end, whether its error counters have 64 bits."""
    manager: int = 0
    """The subnet manager's LID or NO_MANAGER, where this is the watching host's own link."""
    boot: str = ""

    @property
    def is_up(self) -> bool:
        return self.state is not None and self.state > PortState.DOWN

    @property
    def rate(self) -> float:
        """Gb/s; zero while the link is down."""
        return self.speed.rate(self.lanes) if self.is_up and self.speed and self.lanes else 0

    @property
    def described_rate(self) -> str:
        return describe(self.speed, self.lanes) if self.speed and self.lanes else "an unknown rate"


class Sample(Value, frozen=True):
    time: float
    scope: Scope
    readings: Sequence[tuple[WatchedLink, LinkReading]]
    gaps: tuple[Gap, ...] = ()
    notes: Mapping[str, str | float] = {}
    """To be stored for the next run, such as the topology."""


class Trouble(Enum):
    ERRORS = "errors"
    DROPS = "drops"
    CONGESTION = "congestion"
    SLOWER = "slower"
    NARROWER = "narrower"
    DOWN = "down"
    UNMANAGED = "unmanaged"
    HANDOVERS = "handovers"
    RESTART = "restart"


class Hindrance(Enum):
    """Why a quiet link does not yet count as repaired."""

    DOWN = "it is down, which repairs nothing"
    UNREAD = "its counters cannot be read or are full"
    IDLE = "it has carried too little traffic to count as repaired"
    EARLY = "it has not run clean for long enough to count as repaired"


class Episode(Value, frozen=True):
    """One spell of one trouble. It began after `start`, was first seen at `onset`, and last at `end`."""

    kind: Trouble
    start: float
    onset: float
    end: float
    count: int
    before: LinkReading
    after: LinkReading
    evidence: tuple[Quote, ...]
    growth: tuple[Mapping[str, int], ...] = ()
    """For each end, the counters that rose."""
    rising: tuple[float, float] | None = None
    """Errors an hour at the start and at the end, where they are on the rise."""
    tolerable: bool = False
    """No counter is past its limit: the errors only rise, or the packets only wait."""
    is_over: bool = False
    hindrance: Hindrance | None = None


class Point(Value, frozen=True):
    """Running totals, which restarts and resets do not disturb."""

    time: float
    errors: int = 0
    drops: int = 0
    waits: int = 0
    octets: int = 0
    rate: float = 0


class LinkHistory(Value, frozen=True):
    subject: Subject
    latest: LinkReading
    quote: Quote
    episodes: tuple[Episode, ...]
    points: tuple[Point, ...]
    saturated: tuple[str, ...] = ()
    """The counters of errors and drops that are full."""
    hides_congestion: bool = False
    """PortXmitWait or PortXmitDiscards is full, as on many a sound port that has been busy."""
    best: LinkReading | None = None
    """A reading at the highest rate that it has had."""


class Outcome(Enum):
    PASS = "pass"
    FAIL = "fail"
    TOO_EARLY = "too early"


class Trial(Value, frozen=True):
    """How one link has done since its repair."""

    subject: Subject
    outcome: Outcome
    reason: str
    quote: Quote
    is_final: bool = True
    """Waiting longer would change nothing."""
    hindrance: Hindrance | None = None


class Window(Value, frozen=True):
    since: float = -math.inf
    until: float = math.inf


ALWAYS = Window()


class Coverage(Value, frozen=True):
    """When a history has samples, and of what."""

    source: str
    scope: Scope
    spans: tuple[Window, ...]
    samples: int
    links: int
    window: Window = ALWAYS
    """The time that the user asked about."""


class LogContext(Value, frozen=True):
    """The nearest times around a line of a log that has no time of its own."""

    line: Quote
    before: Sighting | None
    after: Sighting | None
    modified: float
    """When the file was last written, or copied."""


def clock_time(time: float) -> str:
    """In this machine's zone, which $TZ overrides."""
    return f"{datetime.fromtimestamp(time).astimezone():%Y-%m-%d %H:%M:%S %Z}"


def period(start: float, end: float, joint: str) -> str:
    """Such as '2024-05-01 13:59:00 to 14:05:10 UTC'."""
    (day, first, zone), (last_day, last, last_zone) = (clock_time(each).split(" ", 2) for each in (start, end))
    if (day, zone) == (last_day, last_zone):
        return f"{day} {first} {joint} {last} {zone}"
    return f"{clock_time(start)} {joint} {clock_time(end)}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
