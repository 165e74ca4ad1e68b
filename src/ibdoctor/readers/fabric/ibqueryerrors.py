"""ibqueryerrors, also with --report-port."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ibdoctor.model.evidence import Gap, Value
from ibdoctor.model.fabric import NodeKind, Trouble
from ibdoctor.model.surveys import Listing, Mention, Row
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fabric.common import FLAGS, GUID, Flow, hexadecimal, port_in, runs, tidy
from ibdoctor.readers.fabric.counter_names import counter_name
from ibdoctor.readers.fabric.iblinkinfo import LINK, link_row

_ENTRY = re.compile(
    rf"""
    Errors\s+for\s+(?:(?P<switch_guid>{GUID})\s+)?"(?P<name>[^"]{{0,128}})"
  | GUID\s+(?P<guid>{GUID})\s+port\s+(?P<counted>\d{{1,3}}|ALL):(?P<counts>(?:\s*+\[[^\[\]]{{1,120}}\])++)
  | Link\s+info:\s*+{LINK}
  | query\s+failed\s+on\s+(?P<silent>[^,]{{1,128}}),
      \s+Lid\s+(?P<silent_lid>\d{{1,5}})\s+port\s+(?P<silent_port>\d{{1,3}})
    """,
    FLAGS,
)
_COUNT = re.compile(r"\[(\w+)\s+==\s+(\d{1,20})")
_SUMMARY = re.compile(r"(\d{1,9})\s+nodes\s+checked", re.IGNORECASE)
_PORTS_WITH_ERRORS = re.compile(r"\b([1-9]\d{0,8})\s+ports\s+have\s+errors", re.IGNORECASE)
_NO_MANAGER = re.compile(r"No SM/SA found|sa call path_query failed")


def read(block: Block) -> Iterator[Value]:
    flow = Flow(block.lines)
    found = runs(_rows(flow))
    summary = _SUMMARY.search(flow.text)
    unlisted = None if found else _PORTS_WITH_ERRORS.search(flow.text)
    for rows in found or ([[]] if summary and int(summary[1]) and not unlisted else []):
        yield Listing("ibqueryerrors", rows, time=block.time)
    # ibcheckerrors ends with the same summary.
    if unlisted and "warn: counter" not in flow.text:
        because = f"the summary counts {unlisted[1]} ports with errors, and their lines are not here"
        yield Gap("error counters", because, requested=True)
    if block.ran("ibqueryerrors") and not found and not summary and _NO_MANAGER.search(flow.text):
        yield Gap("error counters", "ibqueryerrors found no subnet manager and checked nothing; add --skip-sl")


def _rows(flow: Flow) -> Iterator[Row]:
    heading = port = Mention()
    for match, line in flow.matches(_ENTRY):
        if match["name"] is not None:
            kind = NodeKind.SWITCH if match["switch_guid"] else NodeKind.ADAPTER
            heading = port = Mention(tidy(match["name"]), kind=kind, guid=hexadecimal(match["switch_guid"]))
        elif match["guid"]:
            heading = _owner(heading, hexadecimal(match["guid"]))
            # The sum over a switch's ports names no cable, and the ports follow it.
            if match["counted"].isdecimal() and int(match["counted"]):
                port = replace(heading, port=int(match["counted"]))
                counts = {name: int(n) for each, n in _COUNT.findall(match["counts"]) if (name := counter_name(each))}
                yield Row(line, port, counts=counts)
        elif match["link"]:
            yield link_row(line, port if port.port == port_in(match["port"]) else Mention(), match)
        else:
            silent = Mention(tidy(match["silent"]), int(match["silent_port"]) % 255, lid=int(match["silent_lid"]))
            yield Row(line, silent, trouble=Trouble.UNCOUNTED)


def _owner(heading: Mention, guid: int) -> Mention:
    """In grepped lines, the heading above a port may be missing or another node's."""
    if heading.kind is NodeKind.SWITCH and heading.guid == guid:
        return replace(heading, port_guid=guid)
    if heading.kind is NodeKind.ADAPTER and abs((heading.port_guid or guid) - guid) <= 1:
        return replace(heading, port_guid=guid)
    return Mention(port_guid=guid)
