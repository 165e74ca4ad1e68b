"""ibcheckerrors, ibcheckerrs, ibcheckwidth and ibchecknet: the scripts that ibqueryerrors replaced."""

import re
from collections.abc import Iterator

from ibdoctor.model.fabric import NodeKind, PortStatus
from ibdoctor.model.surveys import Listing, Mention, Row
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.fabric.common import FLAGS, Flow, tidy
from ibdoctor.readers.fabric.counter_names import counter_name

_ENTRY = re.compile(
    r"""
    warn:\s+counter\s+(?P<counter>\w{1,48})\s+=\s+(?P<count>\d{1,20})\s+\(threshold\s+\d+\)
        (?:\s+lid\s+(?P<lid>\d{1,5})\s+port\s+(?P<port>\d{1,3}))?
  | Error\s+check\s+on\s+lid\s+(?P<checked_lid>\d{1,5})\s+(?:\((?P<name>(?s:.){0,128}?)\)\s+)?
        port\s+(?P<checked_port>\d{1,3}|all):
    """,
    FLAGS,
)
_ONE_LANE = re.compile(r"Link\s+configured\s+as\s+1X\s+lid\s+(\d{1,5})\s+port\s+(\d{1,3})", FLAGS)
_ALL_PORTS = 255

Count = tuple[str, int, Line]


def read(block: Block) -> Iterator[Listing]:
    flow = Flow(block.lines)
    narrow = (
        Row(line, Mention(port=int(match[2]), lid=int(match[1])), status=PortStatus(lanes=1))
        for match, line in flow.matches(_ONE_LANE)
    )
    if rows := [*_counted(flow), *narrow]:
        yield Listing("ibcheckerrors", rows, time=block.time)


def _counted(flow: Flow) -> Iterator[Row]:
    by_port: dict[tuple[int, int], list[Count]] = {}
    names: dict[int, str] = {}
    pending: list[Count] = []
    for match, line in flow.matches(_ENTRY):
        if match["name"]:
            names[int(match["checked_lid"])] = tidy(match["name"])
        elif name := counter_name(match["counter"] or ""):
            pending.append((name, int(match["count"]), line))
        # Early releases give the port only in the verdict that follows its warnings.
        if pending and (address := match["lid"] or match["checked_lid"]):
            label = match["port"] or match["checked_port"]
            by_port.setdefault((int(address), int(label) if label.isdecimal() else _ALL_PORTS), []).extend(pending)
            pending.clear()
    # A switch's sum names no cable, and counts only where its ports are not given.
    itemised = {lid for lid, port in by_port if port != _ALL_PORTS}
    for (lid, port), found in by_port.items():
        if port != _ALL_PORTS or lid not in itemised:
            kind = NodeKind.SWITCH if (lid, _ALL_PORTS) in by_port else None
            counts, quotes = {name: n for name, n, _ in found}, {name: line for name, _, line in found}
            near = Mention(names.get(lid, ""), port % _ALL_PORTS, kind, lid=lid)
            yield Row(found[0][2], near, counts=counts, count_quotes=quotes)
