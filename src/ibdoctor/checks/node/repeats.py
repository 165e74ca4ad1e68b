"""Messages that are routine once, and a fault when they keep coming."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import Clock, Value
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, Stance, allows, hints, suggests

_BOOT_SECONDS = 120
_LONGEST_MEAN_GAP = 900
"""Seconds. Reboots spread over weeks of log are no flapping."""


class _Repeat(Value, frozen=True):
    message: str
    least: int
    stance: Stance
    finding: str
    says: str


_REPEATS = (
    _Repeat("link-dropped", 3, suggests, "link.flapping", "The driver keeps reporting that the link went down."),
    _Repeat("cable-unplugged", 4, suggests, "link.flapping", "The port keeps losing sight of its cable."),
    _Repeat("cable-unplugged", 3, hints, "link.flapping", "The port keeps losing sight of its cable."),
    _Repeat("cable-unplugged", 4, hints, "cable.module-fault", "The port keeps losing sight of its cable."),
    _Repeat("ipoib-ready", 5, hints, "link.flapping", "The interface keeps regaining its carrier."),
    _Repeat("port-removed", 3, suggests, "link.flapping", "OpenSM keeps removing port {guid} from the subnet."),
    # Rebooting every node of a leaf switch sends two of these traps for each port.
    _Repeat(
        "link-change-trap", 150, suggests, "link.flapping", "The switch at LID {lid} keeps reporting link changes."
    ),
    _Repeat("link-change-trap", 3, hints, "link.flapping", "The switch at LID {lid} keeps reporting link changes."),
    _Repeat(
        "unanswered-neighbour", 1, allows, "sm.node-unresponsive", "A neighbour with a link did not answer OpenSM."
    ),
    _Repeat("sm-master", 6, suggests, "sm.unstable", "OpenSM keeps becoming master anew."),
)


@each_host
def repeated_messages(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for event in host.all(Event):
        for repeat in _REPEATS:
            if event.signature.name == repeat.message and event.count >= repeat.least and _is_frequent(event):
                proof = (event.quote, event.last.quote)
                detail = repeat.says.format_map(event.values)
                yield repeat.stance(
                    repeat.finding, host.event_subject(event), detail, *proof, values=event.values, count=event.count
                )


def _is_frequent(event: Event) -> bool:
    first, last = event.first.time, event.last.time
    if first is None or last is None or first.clock is not last.clock:
        return True
    # A line that each boot prints comes at about the same uptime every time.
    if first.clock is Clock.UPTIME and last.seconds < _BOOT_SECONDS:
        return False
    return abs(last.seconds - first.seconds) <= _LONGEST_MEAN_GAP * (event.count - 1)


CHECKS = (repeated_messages,)
