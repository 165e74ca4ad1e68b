"""Tells a fault that is still there from one that the log shows to be over."""

from ibdoctor.model.events import Event, Sighting
from ibdoctor.model.evidence import Clock
from ibdoctor.model.host import Host

BOOT = "boot"


class Timeline:
    def __init__(self, host: Host) -> None:
        self._endings = [each for each in host.all(Event) if each.signature.clears or each.signature.name == BOOT]

    def ending(self, event: Event, finding: str) -> Event | None:
        """The later boot, or the later message that clears this finding on the same device."""
        return next(
            (end for end in self._endings if _ends(end, event, finding) and is_later(end.last, event.last)), None
        )


def is_later(one: Sighting, other: Sighting) -> bool:
    """Uptimes start again at each boot, so only a file's own order can compare them."""
    if one.time and other.time and one.time.clock is other.time.clock is not Clock.UPTIME:
        return (one.time.seconds, one.quote.line) > (other.time.seconds, other.quote.line)
    return one.quote.source == other.quote.source and one.quote.line > other.quote.line


def _ends(end: Event, event: Event, finding: str) -> bool:
    if end.signature.name == BOOT:
        return True
    keys = (key for key in ("device", "port", "interface") if key in end.values and key in event.values)
    return finding in end.signature.clears and all(end.values[key] == event.values[key] for key in keys)
