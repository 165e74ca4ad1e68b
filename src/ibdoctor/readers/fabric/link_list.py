"""The list of links that ibdiagnet and OpenSM write: ibdiagnet2.lst, ibdiagnet.lst and opensm-subnet.lst."""

import re
from collections.abc import Iterator

from ibdoctor.model.fabric import NodeKind, PortStatus
from ibdoctor.model.surveys import Listing, Mention, Row
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fabric.common import FLAGS, STATES, Flow, lane_speed, tidy

_END = r"""
    \{\s+(SW|CA|RT)(?:-SM)?\s+Ports:([0-9a-f]{1,2})\s+SystemGUID:\w{1,16}\s+NodeGUID:([0-9a-f]{16})
    \s+PortGUID:([0-9a-f]{16})\s+VenID:\w{1,8}\s+DevID:([0-9a-f]{1,4})\w{0,4}\s+Rev:\w{1,8}
    \s+\{([^{}]{0,128})\}\s+LID:([0-9a-f]{1,4})\s+PN:([0-9a-f]{1,2})\s+\}
"""
_FIELDS_OF_AN_END = 8
_LINK = re.compile(rf"{_END}\s+{_END}\s+PHY=(?P<width>\S+)\s+LOG=(?P<state>\S+)\s+SPD=(?P<speed>\S+)", FLAGS)
_KINDS = {"SW": NodeKind.SWITCH, "CA": NodeKind.ADAPTER, "RT": NodeKind.ROUTER}


def read(block: Block) -> Iterator[Listing]:
    """The list has no end mark, and leaves out the ports with no link, so it proves nothing missing."""
    rows = []
    for match, line in Flow(block.lines).matches(_LINK):
        near, far = (_mention(*match.groups()[n : n + _FIELDS_OF_AN_END]) for n in (0, _FIELDS_OF_AN_END))
        speed, lanes = lane_speed(match["speed"]), values.lanes(match["width"]) or 0
        rows.append(Row(line, near, far, PortStatus(STATES.get(match["state"].upper()), None, speed, lanes)))
    if rows:
        yield Listing("link list", rows, time=block.time)


def _mention(kind: str, *fields: str) -> Mention:
    description = tidy(fields[4])
    ports, guid, port_guid, device_id, lid, port = (int(each, 16) for each in (*fields[:4], *fields[5:]))
    return Mention(description, port, _KINDS[kind.upper()], guid, port_guid, lid, 0, device_id, ports)
