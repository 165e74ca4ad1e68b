"""ibdiagnet's log, and its file of port counters. What the log says of the whole fabric has signatures."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from ibdoctor.model.fabric import NodeKind, PortStatus, Trouble
from ibdoctor.model.hardware import PortState
from ibdoctor.model.rates import Speed
from ibdoctor.model.surveys import Listing, Mention, Row
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fabric.common import FLAGS, GUID, STATES, Flow, hexadecimal, lane_speed, port_in, tidy
from ibdoctor.readers.fabric.counter_names import counter_name

_LINK = re.compile(
    r"""Link:\s+(?P<near>[^<]{3,160})<-->\s*(?P<far>(?s:.){3,160}?)\s+-\s+
    (?:Unexpected\s+actual\s+link\s+(?P<what>speed|width)\s+(?P<actual>[\w.]{1,12})
       (?:\s+\((?P<why>[^()]{0,400}))?
      |Link\s+logical\s+state\s+is\s+(?P<state>\w+))""",
    FLAGS,
)
_LINK_OF_VERSION_1 = re.compile(
    rf"""link\s+with\s+(?P<what>PHY|SPD|LOG)=(?P<actual>[\w.]{{1,6}})\s+found\s+at\s+direct\s+path\s+"[\d,\s]*"
    \s+From:\s+a\s+(\w+)\s+PortGUID=({GUID})\s+Port=(\d{{1,3}})
    \s+To:\s+a\s+(\w+)\s+PortGUID=({GUID})\s+Port=(\d{{1,3}})""",
    FLAGS,
)
_BELOW_GROUP = re.compile(
    rf"""Port\s+(?:"?(?P<name>[^"=\n]{{1,160}}?)"?\s+)?lid=(?P<lid>0x[0-9a-f]{{1,4}})\s+guid=(?P<guid>{GUID})\s+dev=\d{{1,5}}
    \s+(?:\S{{1,160}}\s+)?can\s+not\s+join\s+due\s+to\s+rate:""",
    FLAGS,
)
_SPEED_ASKED_FOR = re.compile(r"links\s+speed\s+!=\s+([\d.]{1,6})", re.IGNORECASE)
_SHOULD_BE = re.compile(r"should be ([\w.]+)", re.IGNORECASE)
_COUNTED_PORT = re.compile(
    rf"""^Port=(?P<port>\d{{1,3}})\s+Lid=(?P<file_lid>0x[0-9a-f]{{1,4}})\s+GUID=(?P<guid>{GUID})
         \s+Device=(?P<file_device>\d{{1,5}})\s+Port\s+Name=(?P<file_name>.{{1,160}})
       | ^-[EW]-\s+(?:"(?P<description>[^"]{{1,128}})"\s+|(?P<first_name>\S{{1,160}})\s+)?
         lid=(?P<lid>0x[0-9a-f]{{1,4}})\s+(?:guid=(?P<log_guid>{GUID})\s+)?dev=(?P<device>\d{{1,5}})
         (?:\s+Port=(?P<log_port>\d{{1,3}})|\s+(?!Performance\s+Monitor)(?P<name>.{{1,160}}))?""",
    FLAGS,
)
_COUNT = re.compile(r"^(\w{4,48})\s?[ \t]*+[=:][ \t]*+(0x[0-9a-f]{1,16}|\d{1,20})\b", FLAGS)
_BY_GUID = re.compile(r"S[0-9a-f]{8,16}/N([0-9a-f]{8,16})", re.IGNORECASE)
_SWITCH_PART = re.compile(r"MF\d;[^/]+(?:/[LS]\d+)?/U\d+")
_KINDS = {"switch": NodeKind.SWITCH}


def read(block: Block) -> Iterator[Listing]:
    flow = Flow(block.lines)
    rows = [*_links(flow), *_links_of_version_1(flow), *_counters(flow), *_below_their_group(flow)]
    if rows or "-I- Discovering" in flow.text or "-I- Stage" in flow.text:
        yield Listing("ibdiagnet", rows, time=block.time)


def _links(flow: Flow) -> Iterator[Row]:
    for match, line in flow.matches(_LINK):
        should_be = _SHOULD_BE.search(tidy(match["why"]))
        wanted = should_be[1] if should_be else ""
        if match["state"]:
            status = PortStatus(STATES.get(match["state"].upper()[:3]))
        elif match["what"].lower() == "width":
            status = PortStatus(lanes=values.lanes(match["actual"]) or 0, could_be_lanes=values.lanes(wanted) or 0)
        else:
            # The tool has worked out what both ends enable.
            speed, best = lane_speed(match["actual"]), lane_speed(wanted)
            enabled: frozenset[Speed] = frozenset(filter(None, (speed, best)))
            status = PortStatus(speed=speed, enabled_speeds=enabled if best else frozenset(), could_be_speed=best)
        yield Row(line, _port_named(match["near"]), _port_named(match["far"]), status)


def _links_of_version_1(flow: Flow) -> Iterator[Row]:
    asked = _SPEED_ASKED_FOR.search(flow.text)
    for match, line in flow.matches(_LINK_OF_VERSION_1):
        near, far = (
            Mention("", int(port), _KINDS.get(kind.lower(), NodeKind.ADAPTER), port_guid=int(guid, 16))
            for kind, guid, port in (match.group(3, 4, 5), match.group(6, 7, 8))
        )
        statuses = {
            "PHY": PortStatus(lanes=values.lanes(match["actual"]) or 0),
            "SPD": PortStatus(speed=lane_speed(match["actual"]), could_be_speed=asked and lane_speed(asked[1])),
            "LOG": PortStatus(PortState.INIT),
        }
        yield Row(line, near, far, statuses[match["what"].upper()])


def _counters(flow: Flow) -> Iterator[Row]:
    for match, following in pairwise([*_COUNTED_PORT.finditer(flow.text), None]):
        if match is None:
            continue
        counts: dict[str, int] = {}
        quotes = {}
        for count in _COUNT.finditer(flow.text, match.end(), following.start() if following else len(flow.text)):
            if (name := counter_name(count[1])) and (value := values.integer(count[2]) or 0) > counts.get(name, 0):
                counts[name], quotes[name] = value, flow.line_at(count.start())
        named = _port_named(match["first_name"] or match["name"] or match["file_name"] or "")
        port = replace(
            named,
            description=tidy(match["description"]) or named.description,
            port=int(match["port"] or match["log_port"] or named.port),
            port_guid=hexadecimal(match["guid"] or match["log_guid"]),
            lid=hexadecimal(match["lid"] or match["file_lid"]),
            device_id=int(match["device"] or match["file_device"]),
        )
        yield Row(flow.line_at(match.start()), port, counts=counts, count_quotes=quotes)


def _below_their_group(flow: Flow) -> Iterator[Row]:
    for match, line in flow.matches(_BELOW_GROUP):
        guid, lid = hexadecimal(match["guid"]), hexadecimal(match["lid"])
        port = replace(_port_named(match["name"] or ""), kind=NodeKind.ADAPTER, port_guid=guid, lid=lid)
        yield Row(line, replace(port, port=port.port or 1), trouble=Trouble.BELOW_GROUP)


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
