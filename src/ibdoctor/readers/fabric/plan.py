"""A cabling plan: a point-to-point table saved as CSV, or a dump from ibnetdiscover."""

import csv
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ibdoctor.model.evidence import Gap, Value
from ibdoctor.model.fabric import NodeKind
from ibdoctor.model.surveys import Mention, Plan, PlannedCable, PlannedEnd
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.fabric import ibnetdiscover, ibnetdiscover_ports
from ibdoctor.readers.fabric.common import Flow, port_in, tidy

Columns = tuple[int, int, int, int]
"""Of a device and its port, then of the other device and its port."""

_SEPARATORS = ",;\t|"
_ROWS_BEFORE_THE_HEADER = 50
_LONGEST_LINE = 10_000
_PORT_HEADING = re.compile(r"port(?!.*(?:type|speed|guid|desc))|interface|\bhca\b|adapter")
_NODE_HEADING = re.compile(r"device|name|switch|host|node|server|source|src|dest|dst|from|\bto\b|peer|remote|local|end")
_OTHER_HEADING = re.compile(r"location|rack|height|type|model|cable|label|vendor")
_BLADE = re.compile(r"blade\W*(\d{1,2})[\W_]*port\W*(\d)/(\d{1,3})", re.IGNORECASE)
_ADAPTER = re.compile(
    r"(?<![\w-])(mlx\d_\w+|hca-\d+|(?:qib|mthca|ib[pso])\d\w*)(?:[/: ]+(?:port ?|p)?(\d))?$", re.IGNORECASE
)
_GUID = re.compile(r"0x[0-9a-f]{12,16}", re.IGNORECASE)
_DECIMAL = re.compile(r"\d{1,3}[.,]0+|\d(?:[.,]\d+)?e\+?0*[0-2]", re.IGNORECASE)
_UNUSED = re.compile(r"|-+|n/?a|none|unused|empty|spare|free|reserved", re.IGNORECASE)


def read(block: Block) -> Iterator[Value]:
    lines = _as_in_the_file(block)
    cables = list(_dumped(Flow(lines)))
    unread: list[Line] = []
    if cables := cables or list(_tabled(lines, unread)):
        yield Plan(tuple(cables))
        if unread:
            because = f"{len(unread)} rows, the first on line {unread[0].line}, do not name two ends and a switch port"
            yield Gap("part of the cabling plan", because)
    else:
        because = (
            "no cables were found; give a dump from ibnetdiscover, or a CSV with columns for a device and its port "
            "at each end, such as StartDevice,StartPort,EndDevice,EndPort"
        )
        yield Gap("the cabling plan", because, requested=True)


def _as_in_the_file(block: Block) -> list[Line]:
    """Evidence should point into the user's own file."""
    path, above = "".join(block.words[1:2]), block.command_line.line if block.command_line else 0
    return [replace(line, source=path or line.source, line=line.line - above) for line in block.lines if line.body]


def _dumped(flow: Flow) -> Iterator[PlannedCable]:
    rows = [*ibnetdiscover.rows_in(flow), *ibnetdiscover_ports.rows_in(flow)]
    switches = {row.near.description for row in rows if row.near.kind is NodeKind.SWITCH}
    seen: set[frozenset[PlannedEnd]] = set()

    def end_of(mention: Mention) -> PlannedEnd:
        is_switch = mention.kind is NodeKind.SWITCH or (mention.kind is None and mention.description in switches)
        return PlannedEnd(mention.description, mention.port, "", mention.port_guid or mention.guid, is_switch)

    for row in rows:
        if row.far and frozenset(ends := (end_of(row.near), end_of(row.far))) not in seen:
            seen.add(frozenset(ends))
            yield PlannedCable(row.quote, ends)


def _tabled(lines: Sequence[Line], unread: list[Line]) -> Iterator[PlannedCable]:
    sample = "".join(line.text[:_LONGEST_LINE] for line in lines[: 4 * _ROWS_BEFORE_THE_HEADER])
    separator = max(_SEPARATORS, key=sample.count)
    reader = csv.reader((line.text[:_LONGEST_LINE] for line in lines), delimiter=separator, skipinitialspace=True)
    rows = [(lines[reader.line_num - 1], [tidy(cell) for cell in cells]) for cells in reader]
    headers = (_columns(cells) for _, cells in rows[:_ROWS_BEFORE_THE_HEADER])
    has_header = any(headers)
    columns: Columns | None = None if has_header else (0, 1, 2, 3)
    for line, cells in rows:
        if heading := _columns(cells):
            columns = heading
        elif columns and not line.body.startswith("#"):
            near, port, far, far_port = (cells[index] if index < len(cells) else "" for index in columns)
            if _UNUSED.fullmatch(near) or _UNUSED.fullmatch(far):
                continue
            ends = (_end(near, port), _end(far, far_port))
            if any(end.port for end in ends) and (has_header or all(end.port or end.device for end in ends)):
                yield PlannedCable(line, ends)
            else:
                unread.append(line)


def _columns(cells: Sequence[str]) -> Columns | None:
    """A header has two port columns, and no port numbers in them."""
    headings = [cell.lower() for cell in cells]
    ports = [n for n, heading in enumerate(headings) if _PORT_HEADING.search(heading)]
    if len(ports) < 2 or not _are_words(headings, ports):
        return None
    nodes = [
        n
        for n, heading in enumerate(headings)
        if n not in ports and _NODE_HEADING.search(heading) and not _OTHER_HEADING.search(heading)
    ]
    sides = {_side(headings[n]): n for n in nodes}
    paired = [(sides[side], n) for n in ports if (side := _side(headings[n])) in sides]
    if len(paired) == 2 and paired[0][0] != paired[1][0]:
        return *paired[0], *paired[1]
    if len(nodes) == 2 and nodes[1] < ports[0]:
        return nodes[0], ports[0], nodes[1], ports[1]
    first = max((n for n in nodes if n < ports[0]), default=ports[0] - 1)
    port = next((n for n in ports[1:] if n - 1 not in ports), ports[1])
    second = max((n for n in nodes if ports[0] < n < port), default=port - 1)
    return (first, ports[0], second, port) if first >= 0 and second not in ports else None


def _side(heading: str) -> str:
    """What is left of StartDevice or of 'Start port' says which end they are of."""
    return re.sub(r"device|name|switch|host|node|server|port|interface|number|[\W_]", "", heading)


def _are_words(headings: Sequence[str], ports: Sequence[int]) -> bool:
    """'Port 1' and 'Port 2' may be headings, where the devices beside them are 'Device 1' and 'Device 2'."""
    if not any(re.search(r"\d", headings[n]) for n in ports):
        return True
    numbered = [each for each in headings if re.fullmatch(r"(?:device|node|name)[ _]?[12]", each)]
    return len(numbered) == 2 and [headings[n][-1] for n in ports] == ["1", "2"]


def _end(name: str, port: str) -> PlannedEnd:
    if blade := _BLADE.search(port):
        return PlannedEnd(f"{name}/L{int(blade[1]):02}/U{blade[2]}", int(blade[3]), is_switch=True)
    if adapter := _ADAPTER.search(port):
        return PlannedEnd(name, int(adapter[2] or 0), adapter[1])
    if _DECIMAL.fullmatch(port):
        return _end(name, f"{float(port.replace(',', '.')):.0f}")
    number = port_in(re.sub(r"^(?:ib|swp?)(?=\d)", "", port, flags=re.IGNORECASE))
    return PlannedEnd(name, number, guid=int(name, 16) if _GUID.fullmatch(name) else 0)
