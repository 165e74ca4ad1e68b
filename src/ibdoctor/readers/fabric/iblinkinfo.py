"""iblinkinfo, also with -l, and ibdiagnet's file in the same form."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from ibdoctor.model.fabric import NodeKind, PortStatus, Trouble
from ibdoctor.model.hardware import PortState
from ibdoctor.model.surveys import Listing, Mention, Row
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.fabric.common import FLAGS, GUID, Flow, hexadecimal, lane_speed, port_in, runs, tidy

_PORT_LABEL = r"[\w/]{1,24}+"
LINK = rf"""
    \b(?P<lid>\d{{1,5}})\s++(?P<port>{_PORT_LABEL})\[[\s\d]{{0,4}}\]\s*+
    ==\((?P<link>[^=]{{1,120}})==>
    (?:\s*+(?P<unavailable>"Port\s+not\s+available")
      |\s*+(?:(?P<far_guid>{GUID})\s++)?(?P<far_lid>\d{{1,5}})\s++(?P<far_port>{_PORT_LABEL})\[[\s\d]{{0,4}}\]
       (?:\s*+"(?P<far_name>[^"]{{0,128}})"(?:\s*+\((?P<could>[^)]{{0,120}}))?)?)?
"""
_ENTRY = re.compile(
    rf"""
    ^Switch:?\ +(?P<switch_guid>{GUID})\s*+(?P<switch>.{{0,128}}?):?$
  | ^(?:CA|Router):\ +(?P<adapter>.{{1,128}}?):$
  | (?P<of_errors>Link\s+info:\s*+)?(?:(?P<guid>{GUID})\s++(?:"(?P<name>[^"]{{0,160}})"\s*+)?)?{LINK}
    """,
    FLAGS,
)
_LINK_STATE = re.compile(r"(?:(\d{1,2})X\s+(\S+(?:\s+Gbps)?(?:\s+\(FDR10\))?))?[^/]*?(\w+)/\s*(\w+)", re.IGNORECASE)
_COULD_BE = re.compile(r"Could be (?:(\d{1,2})X|(\S+))", re.IGNORECASE)
_FILTERS = {"-d", "--down", "--diff", "-S", "-G", "--port-guid", "-D", "--Direct", "--cas-only", "-n", "--hops"}


def read(block: Block) -> Iterator[Listing]:
    flow = Flow(block.lines)
    is_whole = not block.is_filtered and not flow.has_holes and _FILTERS.isdisjoint(block.words)
    for rows in runs(_rows(flow)):
        yield Listing("iblinkinfo", rows, is_whole, block.time)


def _rows(flow: Flow) -> Iterator[Row]:
    heading = Mention()
    for match, _ in flow.matches(_ENTRY):
        if match["switch_guid"]:
            heading = Mention(tidy(match["switch"]), kind=NodeKind.SWITCH, guid=hexadecimal(match["switch_guid"]))
        elif match["adapter"]:
            heading = Mention(tidy(match["adapter"]), kind=NodeKind.ADAPTER)
        elif not match["of_errors"]:
            heading = _owner(heading, match)
            yield link_row(flow.line_at(match.start("link")), heading, match)


def _owner(heading: Mention, match: re.Match[str]) -> Mention:
    """In grepped lines, the heading above a port may be missing or another node's."""
    guid, lid = hexadecimal(match["guid"]), int(match["lid"])
    if match["name"] is not None:
        return Mention(tidy(match["name"]), port_guid=guid, lid=lid)
    if guid:
        is_same_card = heading.kind is NodeKind.ADAPTER and abs((heading.port_guid or guid) - guid) <= 1
        return Mention(heading.description if is_same_card else "", kind=NodeKind.ADAPTER, port_guid=guid, lid=lid)
    if heading.kind is NodeKind.SWITCH and heading.lid in (0, lid):
        return replace(heading, lid=lid)
    return Mention(kind=NodeKind.SWITCH, lid=lid)


def link_row(line: Line, owner: Mention, match: re.Match[str]) -> Row:
    """From a match of LINK."""
    near = replace(owner, port=port_in(match["port"]), lid=int(match["lid"]))
    status = _status(tidy(match["link"]), tidy(match["could"]))
    if not match["far_lid"] or status.is_down:
        return Row(line, near, status=status, trouble=Trouble.SILENT if match["unavailable"] else None)
    far = Mention(
        tidy(match["far_name"]),
        port_in(match["far_port"]),
        port_guid=hexadecimal(match["far_guid"]),
        lid=int(match["far_lid"]),
    )
    return Row(line, near, far, status)


@lru_cache(maxsize=256)
def _status(link: str, could: str) -> PortStatus:
    match = _LINK_STATE.match(link)
    if match is None:
        return PortStatus()
    state, physical = values.port_state(match[3]), values.physical_state(match[4])
    if state is PortState.DOWN or not match[1]:
        return PortStatus(state, physical)
    claims = _COULD_BE.findall(could)
    return PortStatus(
        state,
        physical,
        lane_speed(match[2]),
        int(match[1]),
        could_be_speed=next((lane_speed(speed) for _, speed in claims if speed), None),
        could_be_lanes=next((int(lanes) for lanes, _ in claims if lanes), 0),
    )
