"""What the readers of infiniband-diags and ibdiagnet share."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from ibdoctor.model.hardware import PortState
from ibdoctor.model.rates import Speed
from ibdoctor.model.surveys import LostRoute, Row
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Line

GUID = r"0x[0-9a-f]{8,16}\b"
FLAGS = re.IGNORECASE | re.MULTILINE | re.VERBOSE
STATES = {"INI": PortState.INIT, "ARM": PortState.ARMED, "ACT": PortState.ACTIVE}

_SPEEDS_BY_LANE_RATE = {
    2: Speed.SDR,
    5: Speed.DDR,
    10: Speed.QDR,
    14: Speed.FDR,
    25: Speed.EDR,
    50: Speed.HDR,
    53: Speed.HDR,
    100: Speed.NDR,
    106: Speed.NDR,
    200: Speed.XDR,
    212: Speed.XDR,
}
_LOST_ROUTE = re.compile(r"dlid\s+0;\s+0((?:,\d{1,3}){1,63})\s+Attr\s+0x11:0\)\s+bad\s+status\s+110", re.IGNORECASE)
_LOST_PORT = re.compile(r"Attr\s+0x15:\d{1,3}\)\s+bad\s+status", re.IGNORECASE)


class Flow:
    """A block as one text, so that a pattern can follow an entry that was wrapped onto further lines."""

    def __init__(self, lines: Sequence[Line]) -> None:
        # The tools' --diff option marks with < what is no longer so.
        self._lines = [line for line in lines if line.body and not line.body.startswith("< ")]
        self.text = "\n".join(line.body for line in self._lines)
        self._is_a_diff = any(line.body.startswith("< ") for line in lines)
        self._starts = list(accumulate((len(line.body) + 1 for line in self._lines), initial=0))

    @property
    def has_holes(self) -> bool:
        """It shows only differences, or the tool got no answer about some port and left it out."""
        return self._is_a_diff or bool(_LOST_PORT.search(self.text))

    def line_at(self, offset: int) -> Line:
        return self._lines[bisect_right(self._starts, offset) - 1]

    def matches(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Line]]:
        return ((match, self.line_at(match.start())) for match in pattern.finditer(self.text))

    def lost_routes(self) -> list[LostRoute]:
        return [LostRoute(line, tuple(map(int, match[1][1:].split(",")))) for match, line in self.matches(_LOST_ROUTE)]


def lane_speed(text: str) -> Speed | None:
    """From a name, or from one lane's Gb/s."""
    if "FDR10" in text.upper():
        return Speed.FDR10
    return _SPEEDS_BY_LANE_RATE.get(int(values.number(text) or 0)) or values.speed(text)


def number(text: str | None) -> int:
    return int(text) if text else 0


def port_in(label: str) -> int:
    """From 17, P17, or an NDR label: 1/9/1 is the first half of cage 9, so port 17."""
    numbers = [int(each) for each in re.findall(r"(?<![0-9a-z])P?(\d{1,3})(?![0-9a-z])", label, re.IGNORECASE)]
    if len(numbers) > 1 and numbers[-1] in (1, 2) and numbers[-2]:
        return 2 * (numbers[-2] - 1) + numbers[-1]
    return numbers[-1] if numbers else 0


def hexadecimal(text: str | None) -> int:
    return int(text, 16) if text else 0


def tidy(description: str | None) -> str:
    return " ".join((description or "").split())


def runs(rows: Iterable[Row]) -> list[list[Row]]:
    """A tool lists a port once, so where a port comes again the tool has been run again."""
    found: list[list[Row]] = []
    seen: set[object] = set()
    for row in rows:
        near = row.near
        key = (near.guid or near.port_guid or near.lid, near.port, row.counts is None, row.status is None)
        if not found or (key[0] and key in seen):
            found.append([])
            seen.clear()
        seen.add(key)
        found[-1].append(row)
    return found
