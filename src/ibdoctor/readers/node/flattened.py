"""Forums that render a paste as a paragraph run its lines together."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ibdoctor.readers.blocks import Line

_FIELD_STARTS = re.compile(
    r"\s(?=CA '|CA type:|Number of ports:|(?:Firmware|Hardware) version:|(?:Node|Port|System image) GUID:|Port \d+:"
    r"|State:|Physical state:|Rate:|(?:Base|SM|base|sm) lid:|LMC:|Capability mask:|Link layer:"
    r"|Infiniband device '|default gid:|phys state:|(?<!phys )(?<!Physical )state:|rate:"
    r"|(?:port|transport|[a-z]{1,9}_[a-z_]{1,16}):)"
)
_LEAST_FIELDS = 3


def unflattened(lines: Sequence[Line]) -> list[Line]:
    """A line for each field of ibstat, ibstatus and ibv_devinfo. Each still quotes the line as it stood."""
    result: list[Line] = []
    for line in lines:
        parts = _FIELD_STARTS.split(line.body) if line.body.count(": ") >= _LEAST_FIELDS else ()
        result += (replace(line, body=part.strip()) for part in parts) if len(parts) >= _LEAST_FIELDS else (line,)
    return result
