"""ibdiagnet's log, and its file of port counters. What the log says of the whole fabric has signatures."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from ibdoctor.model.fabric import NodeKind, PortStatus
from ibdoctor.model.hardware import PortState
from ibdoctor.model.rates import Speed
from ibdoctor.model.surveys import Listing, Mention, Row
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fabric.common import FLAGS, GUID, Flow, hexadecimal, lane_speed, port_in, tidy
from ibdoctor.readers.fabric.counter_names import counter_name

_LINK = re.compile(
    r"""Link:\s+(?P<near>[^<]{3,160})<-->\s*(?P<far>(?s:.){3,160}?)\s+-\s+
    (?:Unexpected\s+actual\s+link\s+(?P<what>speed|width)\s+(?P<actual>[\w.]{1,12})
       (?:\s+\((?P<why>[^()]{0,400}))?
      |Link\s+logical\s+state\s+is\s+(?P<state>\w+))""",
    FLAGS,
)
_SHOULD_BE = re.compile(r"should be ([\w.]+)", re.IGNORECASE)
_COUNTED_PORT = re.compile(
    rf"""^Port=(?P<port>\d{{1,3}})\s+Lid=(?P<file_lid>0x[0-9a-f]{{1,4}})\s+GUID=(?P<guid>{GUID})
         \s+Device=(?P<file_device>\d{{1,5}})\s+Port\s+Name=(?P<file_name>.{{1,160}})
       | ^-[EW]-\s+lid=(?P<lid>0x[0-9a-f]{{1,4}})\s+(?:guid={GUID}\s+)?
         dev=(?P<device>\d{{1,5}})\s+(?P<name>.{{1,160}})""",
    FLAGS,
)
_COUNT = re.compile(r"^(\w{4,48})\s?[ \t]*+[=:][ \t]*+(0x[0-9a-f]{1,16}|\d{1,20})\b", FLAGS)
_BY_GUID = re.compile(r"S[0-9a-f]{8,16}/N([0-9a-f]{8,16})", re.IGNORECASE)
_SWITCH_PART = re.compile(r"MF\d;[^/]+(?:/[LS]\d+)?/U\d+")
_STATES = {"INI": PortState.INIT, "ARM": PortState.ARMED}


def read(block: Block) -> Iterator[Listing]:
    flow = Flow(block.lines)
    rows = [*_links(flow), *_counters(flow)]
    if rows or "-I- Discovering" in flow.text or "-I- Stage" in flow.text:
        yield Listing("ibdiagnet", rows, time=block.time)


def _links(flow: Flow) -> Iterator[Row]:
    for match, line in flow.matches(_LINK):
        should_be = _SHOULD_BE.search(tidy(match["why"]))
        wanted = should_be[1] if should_be else ""
        if match["state"]:
            status = PortStatus(_STATES.get(match["state"].upper()[:3]))
        elif match["what"].lower() == "width":
            status = PortStatus(lanes=values.lanes(match["actual"]) or 0, could_be_lanes=values.lanes(wanted) or 0)
        else:
            # The tool has worked out what both ends enable.
            speed, best = lane_speed(match["actual"]), lane_speed(wanted)
            enabled: frozenset[Speed] = frozenset(filter(None, (speed, best)))
            status = PortStatus(speed=speed, enabled_speeds=enabled if best else frozenset(), could_be_speed=best)
        yield Row(line, _port_named(match["near"]), _port_named(match["far"]), status)


def _counters(flow: Flow) -> Iterator[Row]:
    for match, following in pairwise([*_COUNTED_PORT.finditer(flow.text), None]):
        if match is None:
            continue
        counts: dict[str, int] = {}
        for count in _COUNT.finditer(flow.text, match.end(), following.start() if following else len(flow.text)):
            if (name := counter_name(count[1])) and (value := values.integer(count[2])):
                counts[name] = max(value, counts.get(name, 0))
        named = _port_named(match["name"] or match["file_name"])
        port = replace(
            named,
            port=int(match["port"] or named.port),
            port_guid=hexadecimal(match["guid"]),
            lid=hexadecimal(match["lid"] or match["file_lid"]),
            device_id=int(match["device"] or match["file_device"]),
        )
        yield Row(flow.line_at(match.start()), port, counts=counts)


def _port_named(text: str) -> Mention:
    """Such as node07/mlx5_0/P1, node07/U1/P1, leaf02/U1/P3, or S<system GUID>/N<GUID>/P3."""
    text = tidy(text)
    if by_guid := _BY_GUID.match(text):
        return Mention(port=port_in(text[by_guid.end() :]), port_guid=int(by_guid[1], 16))
    if managed := _SWITCH_PART.match(text):
        return Mention(managed[0], port_in(text[managed.end() :]), NodeKind.SWITCH)
    name, _, rest = text.partition("/")
    part, _, label = rest.partition("/")
    if re.fullmatch(r"[a-z]\w*\d", part):
        return Mention(f"{name} {part}", port_in(label.rpartition("/")[2]), NodeKind.ADAPTER)
    return Mention(name, port_in(label or part))
