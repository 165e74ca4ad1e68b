"""ibnetdiscover's topology file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache

from msgspec.structs import replace

from ibdoctor.model.fabric import NodeKind, PortStatus
from ibdoctor.model.surveys import Listing, Mention, Row
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fabric.common import FLAGS, Flow, hexadecimal, number, runs, tidy

_ENTRY = re.compile(
    r"""
    ^devid=(?P<device_id>0x[0-9a-f]{1,4})\b
  | ^(?:Switch|Ca|Hca|Rt)\s*+(?P<port_count>\d{1,3})\s*+"(?P<id>[^"\n]{1,80})"
      (?:\s*+\#\s*+"(?P<description>[^"]{0,128})"
         (?:\s+(?:enhanced|base)\s+port\s+0\s+lid\s+(?P<switch_lid>\d{1,5}))?)?
  | \[(?P<port>\d{1,3})\](?:\[ext\s\d{1,3}\])?(?:\((?P<port_guid>[0-9a-f]{1,16})\))?\s*+
      "(?P<far_id>[^"\n]{1,80})"\s?\[(?P<far_port>\d{1,3})\](?:\[ext\s\d{1,3}\])?(?:\((?P<far_port_guid>[0-9a-f]{1,16})\))?
      (?:\s*+\#\s*+(?:lid\s+(?P<lid>\d{1,5})\s+lmc\s+(?P<lmc>\d)\s+)?"(?P<far_description>[^"]{0,128})"
         (?:\s*+lid\s+(?P<far_lid>\d{1,5}))?(?:\s+(?P<rate>\d{1,2}x\w{3,5}))?)?
    """,
    FLAGS,
)
_ID = re.compile(r"([SHR])-([0-9a-f]{16})", re.IGNORECASE)
_GENERATED = re.compile(r"generated on\s+(\w{3}\s+\w{3}\s+\d{1,2}\s+[\d:]{8}\s+\d{4})")
_ORIGIN = re.compile(r"Initiated from node\s+\w{16}\s+port\s+([0-9a-f]{16})", re.IGNORECASE)
_KINDS = {"S": NodeKind.SWITCH, "H": NodeKind.ADAPTER, "C": NodeKind.ADAPTER, "R": NodeKind.ROUTER}


def read(block: Block) -> Iterator[Listing]:
    flow = Flow(block.lines)
    origin = _ORIGIN.search(flow.text)
    # A simulator's file has the same form, and says what should be and not what is.
    for rows in runs(row for row in rows_in(flow) if (row.far or row.near).guid):
        yield Listing(
            "ibnetdiscover",
            rows,
            not block.is_filtered and not flow.has_holes,
            block.time or _time(flow.text),
            hexadecimal(origin[1] if origin else None),
            flow.lost_routes(),
        )


def rows_in(flow: Flow) -> Iterator[Row]:
    device_id, owner = 0, None
    for match, line in flow.matches(_ENTRY):
        if match["device_id"]:
            device_id, owner = hexadecimal(match["device_id"]), None
        elif match["id"]:
            owner = replace(
                _mention(match["id"], match["description"]),
                kind=_KINDS[match[0][0].upper()],
                lid=number(match["switch_lid"]),
                device_id=device_id,
                port_count=int(match["port_count"]),
            )
            device_id = 0
            if owner.kind is NodeKind.SWITCH:
                yield Row(line, owner)
        elif owner or _ID.fullmatch(match["far_id"]):
            far = replace(
                _mention(match["far_id"], match["far_description"]),
                port=int(match["far_port"]),
                port_guid=hexadecimal(match["far_port_guid"]),
                lid=number(match["far_lid"]),
            )
            yield Row(line, _near(owner, match), far, status_at(match["rate"] or ""))


def _mention(identifier: str, description: str | None) -> Mention:
    """A simulator's file names its nodes where the tool gives their GUIDs."""
    if known := _ID.fullmatch(identifier):
        return Mention(tidy(description), kind=_KINDS[known[1].upper()], guid=int(known[2], 16))
    return Mention(identifier)


def _near(owner: Mention | None, match: re.Match[str]) -> Mention:
    """In grepped lines, the heading above a port may be missing or another node's."""
    kind = NodeKind.ADAPTER if match["port_guid"] else NodeKind.SWITCH
    if owner is None or (owner.guid and (owner.kind is NodeKind.SWITCH) != (kind is NodeKind.SWITCH)):
        owner = Mention(kind=kind)
    return replace(
        owner,
        port=int(match["port"]),
        port_guid=hexadecimal(match["port_guid"]),
        lid=number(match["lid"]) or owner.lid,
        lmc=number(match["lmc"]),
    )


@cache
def status_at(rate: str) -> PortStatus:
    return PortStatus(speed=values.speed(rate), lanes=values.lanes(rate) or 0)


def _time(text: str) -> float | None:
    """The tool prints local time, and we can only assume that it is ours."""
    if generated := _GENERATED.search(text):
        with suppress(ValueError, OverflowError):
            return datetime.strptime(tidy(generated[1]), "%a %b %d %H:%M:%S %Y").timestamp()
    return None
