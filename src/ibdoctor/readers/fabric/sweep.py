"""Our own sweep, which capture/fabric/text.py writes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from ibdoctor.model.evidence import Fact, Gap, Value
from ibdoctor.model.fabric import (
    CounterReading,
    Incident,
    Manager,
    Node,
    NodeKind,
    NodePort,
    PortStatus,
    Subnet,
    Trouble,
    broadcast_mgid,
)
from ibdoctor.model.hardware import PhysicalState, PortState
from ibdoctor.model.rates import Speed
from ibdoctor.model.subnet import ManagerState, MulticastGroup
from ibdoctor.model.surveys import Survey, Wiring
from ibdoctor.model.sweeping import SWEEP_FORMAT
from ibdoctor.readers.blocks import Block, Line

_START = re.compile(r"sweep format=(\d{1,4}) from=\S+ prefix=(0x[0-9a-f]{1,16}) ")
_NODE = re.compile(r'(\d+) guid=(\w+) port-guid=(\w+) lid=(\d+) lmc=(\d) sm-lid=(\d+) device=(\w+) ports=(\d+) "(.*)"')
_KINDS = {kind.value: kind for kind in NodeKind}


def read(block: Block) -> Iterator[Value]:
    lines = [line for line in block.lines if line.body]
    start = _START.match(lines[0].body) if lines else None
    if start is None or int(start[1]) > SWEEP_FORMAT:
        because = "it is from a newer ibdoctor; upgrade to read it" if start else "its first line is missing"
        yield Gap("the fabric sweep", because, requested=True)
        return
    sweep = _Sweep()
    unread = sweep.take(lines[1:])
    nodes = tuple(Node(**fields) for fields in sweep.nodes)
    cables = list(sweep.cables())
    is_whole = not unread and len(cables) == len(sweep.wiring)
    if not is_whole:
        because = f"line {unread[0].line} of {unread[0].source} is damaged" if unread else "it is cut off"
        yield Gap("part of the fabric sweep", because, requested=True)
    if any(incident.trouble is Trouble.LOCKED for node in nodes for incident in node.incidents):
        because = "M_Keys seem to protect it, or its switch is hung; give OpenSM's guid2mkey with --mkey-file"
        yield Gap("the fabric behind an active port that does not answer", because, requested=True)
    subnet = Subnet(lines[0], nodes, (), block.time, is_whole, is_whole, int(start[2], 16), sweep.groups)
    yield Survey(subnet, cables)


class _Sweep:
    def __init__(self) -> None:
        self.nodes: list[dict[str, Any]] = []
        self.groups: dict[int, Fact[MulticastGroup | None]] = {}
        self.wiring: list[Wiring] = []
        self._positions: dict[int, int] = {}
        self._wired: set[tuple[int, int]] = set()
        self._number = 0
        self._node: dict[str, Any] = {}

    def take(self, lines: list[Line]) -> list[Line]:
        """Returns the lines that could not be read."""
        unread = []
        for line in lines:
            try:
                if line.body.startswith("port "):
                    self._port(line)
                else:
                    self._other(line, *line.body.split(" ", 1))
            except (ValueError, LookupError, TypeError):
                unread.append(line)
        return unread

    def cables(self) -> Iterator[Wiring]:
        positions = self._positions
        for near, port, far, far_port in self.wiring:
            if far in positions:
                # An adapter that stopped answering has no line for its own end.
                ports = self.nodes[positions[far]]["ports"]
                if far_port not in ports:
                    ports[far_port] = NodePort(self.nodes[positions[far]]["quote"], PortStatus())
                yield positions[near], port, positions[far], far_port

    def _port(self, line: Line) -> None:
        """The names in the line are for people."""
        _, number, _, _, status = line.body.split(" ", 4)
        port = int(number)
        peer = None
        if status.startswith("to "):
            _, _, far_port, _, _, _, far, status = status.split(" ", 7)
            peer = int(far.removesuffix(")")), int(far_port)
        self._node["ports"][port] = NodePort(line, _status(status))
        # Each cable is listed from both ends, and kept from the first.
        if peer and (self._number, port) not in self._wired:
            self._wired.add(peer)
            self.wiring.append((self._number, port, *peer))

    def _other(self, line: Line, word: str, rest: str = "") -> None:
        node = self._node
        if word in _KINDS:
            self._begin(line, _KINDS[word], rest)
        elif word == "counters":
            time, bits = rest.split()
            reading = CounterReading(line, {}, float(time.removeprefix("time=")), bits == "bits=64")
            node["readings"] = (*node["readings"], reading)
        elif word == "counted":
            port, _, counts = rest.partition(" ")
            node["readings"][-1].counts[int(port)] = Fact({name: int(n) for name, n in _pairs(counts)}, line)
        elif word == "pkeys":
            node["pkeys"] = Fact(tuple(int(key, 16) for key in rest.split()), line)
        elif word == "firmware":
            node["firmware"] = Fact(rest, line)
        elif word == "manager":
            node["manager"] = Manager(line, None if rest == "SILENT" else ManagerState[rest])
        elif word == "group":
            partition, _, limits = rest.partition(" ")
            self.groups[int(partition, 16)] = Fact(_group(int(partition, 16), limits, line), line)
        else:
            node["incidents"] = (*node["incidents"], Incident(line, Trouble(word), int(rest.partition(" ")[0])))
            if word == Trouble.STOPPED.value and node["kind"] is NodeKind.SWITCH:
                # A port that was not read is not a port with no link.
                unread = dict.fromkeys(range(1, min(node["port_count"], 255) + 1), NodePort(line, PortStatus()))
                node["ports"] = unread | node["ports"]

    def _begin(self, line: Line, kind: NodeKind, rest: str) -> None:
        self._node = {}
        if (match := _NODE.fullmatch(rest)) is None:
            raise ValueError(rest)
        number, guid, port_guid, lid, lmc, sm_lid, device_id, port_count, description = match.groups()
        self._node = {
            "quote": line,
            "kind": kind,
            "description": description,
            "ports": {},
            "guid": int(guid, 16),
            "port_guid": int(port_guid, 16),
            "lid": int(lid),
            "lmc": int(lmc),
            "sm_lid": int(sm_lid),
            "device_id": int(device_id, 16),
            "port_count": int(port_count),
            "readings": (),
            "incidents": (),
        }
        self._number = int(number)
        self._positions[self._number] = len(self.nodes)
        self.nodes.append(self._node)


def _pairs(text: str) -> Iterator[list[str]]:
    return (pair.split("=") for pair in text.split())


def _group(partition: int, limits: str, line: Line) -> MulticastGroup | None:
    if limits == "none":
        return None
    given = dict(_pairs(limits))
    return MulticastGroup(
        Fact(broadcast_mgid(partition), line), Fact(int(given["mtu"]), line), Fact(float(given["rate"]), line)
    )


@cache
def _status(text: str) -> PortStatus:
    states, *link = text.split(" ", 3)
    logical, physical = states.split("/")
    state, phase = PortState[logical], PhysicalState.__members__.get(physical)
    if not link:
        return PortStatus(state, phase)
    given = dict(_pairs(link[2]))
    enabled, supported = given["enabled"].split(","), given["supported"].split(",")
    return PortStatus(
        state,
        phase,
        Speed.__members__.get(link[1]),
        int(link[0].removesuffix("X")),
        int(given["mtu"]),
        _speeds(enabled),
        _speeds(supported),
        _lanes(enabled),
        _lanes(supported),
    )


def _speeds(modes: list[str]) -> frozenset[Speed]:
    return frozenset(Speed[each] for each in modes if each in Speed.__members__)


def _lanes(modes: list[str]) -> frozenset[int]:
    return frozenset(int(each[:-1]) for each in modes if each.endswith("X"))
