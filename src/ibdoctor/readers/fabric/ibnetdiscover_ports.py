"""ibnetdiscover -p: one line for each port."""

import re
from collections.abc import Iterator

from ibdoctor.model.fabric import NodeKind, PortStatus
from ibdoctor.model.hardware import PortState
from ibdoctor.model.surveys import Listing, Mention, Row
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fabric.common import FLAGS, GUID, Flow, runs, tidy
from ibdoctor.readers.fabric.ibnetdiscover import status_at

_END = rf"(SW|CA|RT)\s+(\d{{1,5}})\s+(\d{{1,3}})\s+({GUID})"
_PORT = re.compile(
    rf"""\b{_END}\s+(?P<rate>\S{{2,4}}\s+\S{{3,5}})
    (?:\s+-\s+{_END}(?:\s+\(\s+'(?P<name>(?s:.){{0,128}}?)'\s+-\s+'(?P<far_name>(?s:.){{0,128}}?)'\s+\))?
      |(?:\s+'(?P<quoted>.{{0,128}})'|[ \t]+(?P<bare>.{{0,128}}))?)""",
    FLAGS,
)
_KINDS = {"SW": NodeKind.SWITCH, "CA": NodeKind.ADAPTER, "RT": NodeKind.ROUTER}
_UNCONNECTED = PortStatus(PortState.DOWN)


def read(block: Block) -> Iterator[Listing]:
    for rows in runs(rows_in(Flow(block.lines))):
        yield Listing("ibnetdiscover -p", rows, not block.is_filtered, block.time)


def rows_in(flow: Flow) -> Iterator[Row]:
    for match, line in flow.matches(_PORT):
        near = _mention(match["name"] or match["quoted"] or match["bare"], *match.group(1, 2, 3, 4))
        if match[6]:
            far = _mention(match["far_name"], *match.group(6, 7, 8, 9))
            yield Row(line, near, far, status_at(tidy(match["rate"])))
        else:
            yield Row(line, near, status=_UNCONNECTED)


def _mention(description: str | None, kind: str, lid: str, port: str, guid: str) -> Mention:
    return Mention(tidy(description), int(port), _KINDS[kind.upper()], port_guid=int(guid, 16), lid=int(lid))
