"""Reads the known cables of a subnet again: one PortInfo for each, and the counters of both ends. No discovery."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

from ibdoctor.capture.fabric import attributes
from ibdoctor.capture.fabric.attributes import PORT_INFO, SM_INFO
from ibdoctor.capture.fabric.counters import (
    NAMES_BY_WIDTH,
    PORT_COUNTERS_EXTENDED,
    QUERY_BY_WIDTH,
    SELECTING_PORT,
    TRAFFIC,
    addressable,
    narrow_traffic,
    wide_traffic,
)
from ibdoctor.capture.fabric.found import NO_FDR10, Found
from ibdoctor.capture.fabric.keys import Keys
from ibdoctor.capture.fabric.lock import turn_to_sweep
from ibdoctor.capture.fabric.pump import TRIES, Pump, Task
from ibdoctor.capture.fabric.umad import LocalPort
from ibdoctor.capture.fabric.wire import Service, Wire
from ibdoctor.model.evidence import Value
from ibdoctor.model.fabric import PortStatus
from ibdoctor.model.history import COUNTERS, NO_MANAGER, Counts
from ibdoctor.model.subnet import ManagerState
from ibdoctor.model.sweeping import FabricOptions

EndKey = tuple[int, int]
"""A node's GUID and the number of one of its ports."""

_FULL_32 = 2**32 - 1
_IN_STORED_ORDER = {
    wide: itemgetter(*map(names.index, COUNTERS))
    for wide, names in ((False, NAMES_BY_WIDTH[False] + TRAFFIC), (True, NAMES_BY_WIDTH[True]))
}


class Agent(Value, frozen=True, array_like=True):
    """How to reach a switch, or one port of an adapter."""

    guid: int
    port_guid: int
    ports: tuple[int, ...]
    route: bytes
    lid: int
    """Zero where its counters cannot be asked for."""
    forwards: bool
    device_id: int
    speed_generations: int
    wide: bool


class Answers:
    def __init__(self) -> None:
        self.statuses: dict[EndKey, PortStatus] = {}
        self.counts: dict[EndKey, Counts] = {}
        self.manager = 0


def agents_of(nodes: Sequence[Found]) -> tuple[Agent, ...]:
    """The watching host's own port comes first."""
    countable = set(addressable(nodes))
    return tuple(
        Agent(
            node.guid,
            node.port_guid,
            tuple(node.bits),
            node.route,
            node.lid if node in countable else 0,
            node.forwards,
            node.device_id,
            node.speed_generations,
            bool(node.has_wide_counters),
        )
        for node in nodes
    )


class Resampler:
    def __init__(self, agents: Sequence[Agent], options: FabricOptions, keys: Keys) -> None:
        self.own = agents[0]
        self.agents = {(agent.guid, port): agent for agent in agents for port in agent.ports}
        self._options, self._keys = options, keys

    def read(self, port: LocalPort, cables: Sequence[tuple[EndKey, EndKey]], spare: Iterable[EndKey]) -> Answers:
        """`spare` ports have no known cable. Only their state is read."""
        answers = Answers()
        statuses = answers.statuses
        with turn_to_sweep(port), Wire(port, self._options.timeout) as wire:
            directed = Pump(wire, wire.get_directed, self._options.smps)
            self._ask_manager(directed, answers)
            self._ask_statuses(directed, [*(near for near, _ in cables), *spare], statuses)
            self._ask_statuses(directed, [far for near, far in cables if near not in statuses], statuses)
            linked = [cable for cable in cables if (it := statuses.get(cable[0])) and not it.is_down]
            with_traffic = {near for near, _ in cables}
            # A host whose link is down cannot answer, but its switch can.
            ends = [*(near for near, _ in cables if near in statuses), *(far for _, far in linked)]
            routed = Pump(wire, wire.get_routed, self._options.counter_queries)
            routed.run(_count(*each, with_traffic, answers) for each in self._by_agent(ends) if each[0].lid)
        return answers

    def _by_agent(self, ends: Iterable[EndKey]) -> Iterable[tuple[Agent, list[int]]]:
        """One task for each node, whose management processor takes one query at a time."""
        groups: dict[bytes, tuple[Agent, list[int]]] = {}
        for end in ends:
            if agent := self.agents.get(end):
                groups.setdefault(agent.route, (agent, []))[1].append(end[1])
        return groups.values()

    def _ask_statuses(self, pump: Pump, ends: Iterable[EndKey], statuses: dict[EndKey, PortStatus]) -> None:
        asked = (each for each in self._by_agent(ends) if each[0].forwards)
        pump.run(_statuses(agent, ports, self._keys.of(agent.port_guid), statuses) for agent, ports in asked)

    def _ask_manager(self, directed: Pump, answers: Answers) -> None:
        """Ports go on naming a master that has died, so it is asked in person."""

        def advertised() -> Task:
            if data := (yield TRIES, self.own.route, PORT_INFO, 0, self._keys.of(self.own.port_guid)):
                answers.manager = attributes.addresses(data)[1]

        def confirmed(master: Agent) -> Task:
            data = yield TRIES, master.route, SM_INFO, 0, self._keys.of(master.port_guid)
            if not data or attributes.manager_state(data) != ManagerState.MASTER:
                answers.manager = NO_MANAGER
                directed.hold_to(1)

        directed.run([advertised()])
        if master := next((each for each in self.agents.values() if each.lid == answers.manager != 0), None):
            directed.run([confirmed(master)])


def _statuses(agent: Agent, ports: Iterable[int], key: int, statuses: dict[EndKey, PortStatus]) -> Task:
    for port in ports:
        data = yield TRIES, agent.route, PORT_INFO, port, key
        if data is None:
            return
        if not data:
            continue
        bits, fdr10 = attributes.link_bits(data), NO_FDR10
        if attributes.may_be_fdr10(bits, agent.device_id):
            if (data := (yield TRIES, agent.route, attributes.MELLANOX_PORT_INFO, port, key)) is None:
                return
            fdr10 = attributes.fdr10_bits(data) if data else NO_FDR10
        statuses[agent.guid, port] = attributes.status_of(bits, agent.speed_generations, fdr10)


def _count(agent: Agent, ports: Iterable[int], with_traffic: set[EndKey], answers: Answers) -> Task:
    """The 32-bit data counters fill up within seconds. Then one end of each cable is asked for the wide ones."""
    (attribute, decode), in_order = QUERY_BY_WIDTH[agent.wide], _IN_STORED_ORDER[agent.wide]
    for port in ports:
        data = yield TRIES, agent.lid, attribute, Service.PERFORMANCE, SELECTING_PORT[port]
        if data is None:
            return
        if not data:
            continue
        counts, end = decode(data), (agent.guid, port)
        traffic = () if agent.wide else narrow_traffic(data)
        if _FULL_32 in traffic and end in with_traffic:
            data = yield TRIES, agent.lid, PORT_COUNTERS_EXTENDED, Service.PERFORMANCE, SELECTING_PORT[port]
            traffic = wide_traffic(data) if data else (None, None)
        answers.counts[end] = in_order(counts + traffic)
