"""A stored reading as a line of evidence. Its line number is its row in the table `readings`."""

from collections.abc import Sequence

from ibdoctor.model.evidence import Quote, Value
from ibdoctor.model.history import COUNTERS, LinkReading, Presence, clock_time


class Quoter(Value, frozen=True):
    source: str

    def __call__(self, reading: LinkReading, row: int, counters: Sequence[int] = ()) -> Quote:
        counts = (
            f"{COUNTERS[n]}={'/'.join('?' if end[n] is None else str(end[n]) for end in reading.counts)}"
            for n in counters
        )
        return Quote(self.source, row, " ".join((clock_time(reading.time), _state(reading), *counts)))


def _state(reading: LinkReading) -> str:
    if reading.presence is not Presence.SEEN or reading.state is None:
        return reading.presence.value
    words = [reading.state.name]
    if not reading.is_up and reading.physical:
        words.append(reading.physical.name)
    if reading.is_up and reading.speed:
        words.append(f"{reading.lanes}X {reading.speed.name}")
    if reading.manager:
        words.append(f"sm_lid={reading.manager}" if reading.manager > 0 else "no master answers")
    return " ".join(words)
