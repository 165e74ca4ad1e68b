"""Walks a subnet by directed routes, which need no subnet manager."""

from collections.abc import Generator, Iterator

from ibdoctor.capture.fabric import attributes
from ibdoctor.capture.fabric.attributes import NODE_INFO, PORT_INFO, is_linked
from ibdoctor.capture.fabric.found import Found
from ibdoctor.capture.fabric.keys import Keys
from ibdoctor.capture.fabric.pump import TRIES, Pump, Query, Task
from ibdoctor.model.errors import InputError
from ibdoctor.model.fabric import UNICAST_LIDS, NodeKind
from ibdoctor.model.subnet import ManagerState, partition_of

_LONGEST_ROUTE = 64
_KEYS_IN_A_BLOCK = 32
_MOST_BLOCKS_OF_KEYS = 32
_TRIES_ON_A_DETOUR = 2
_TRIES_ON_A_LOSSY_ROUTE = 16
_MOST_DETOURS = 3
# Wrong answers can make one loop of cables look like ever more switches.
_MOST_NODES = len(UNICAST_LIDS)
_MOST_SWITCHES_WITH_ONE_GUID = 64

Step = Generator[Query, bytes | None, bool]
"""Part of a task. False if the node did not answer."""


class Discovery:
    def __init__(self, pump: Pump, keys: Keys, shared_guids: frozenset[int] = frozenset()) -> None:
        """`shared_guids` may each belong to several switches, which costs a query at every visit."""
        self.nodes: list[Found] = []
        self._pump, self._keys, self._shared_guids = pump, keys, shared_guids
        self._switches: dict[int, list[Found]] = {}
        self._clashes: set[int] = set()
        self._tries = TRIES

    def run(self, local_guid: int) -> None:
        self._pump.run([self._begin(self._keys.of(local_guid))])
        tried: dict[Found, set[bytes]] = {}
        asked_again: set[tuple[Found, int]] = set()
        while tasks := [*self._reread(tried), *self._ask_again(asked_again)]:
            self._pump.run(tasks)

    def go_round_lossy_cables(self) -> None:
        """What is silent behind a lossy cable may be sound, so it is asked again: by a clean route, or more often."""
        clean = _clean_routes(self.nodes[0])
        tasks: list[Task] = []
        for node in self.nodes:
            node.route = clean.get(node, node.route)
            tries = TRIES if node in clean else _TRIES_ON_A_LOSSY_ROUTE
            tasks += (self._cross(node, port, tries) for port in node.silent_ports())
            if not node.is_read:
                tasks.append(self._read(node, tries))
            elif node.advertises_manager and node.manager_state is None:
                tasks.append(self._ask_manager(node, tries))
        self._tries = _TRIES_ON_A_LOSSY_ROUTE
        self._pump.run(tasks)

    def doubtful_guids(self) -> frozenset[int]:
        """Switches that seem to have two cables in one port, or a cable in a port with no link."""
        unlinked = (
            node.guid
            for node in self.nodes
            if node.is_switch and any(not is_linked(bits) and port in node.peers for port, bits in node.bits.items())
        )
        return frozenset((*self._clashes, *unlinked))

    def _begin(self, key: int) -> Task:
        if data := (yield TRIES, b"\0", NODE_INFO, 0, key):
            self._add(data, b"\0")

    def _add(self, data: bytes, route: bytes) -> Found:
        if len(self.nodes) >= _MOST_NODES:
            raise InputError(
                f"it seems to have more than the {_MOST_NODES:,} nodes that a subnet can; some give false GUIDs"
            )
        kind, ports, guid, port_guid, pkeys, device_id, entry, vendor = attributes.identity(data)
        what = attributes.NODE_KINDS.get(kind, NodeKind.ADAPTER)
        key = self._keys.of(port_guid)
        node = Found(len(self.nodes), what, guid, port_guid, vendor, device_id, ports, pkeys, route, entry, key)
        self.nodes.append(node)
        if what is NodeKind.SWITCH:
            self._switches.setdefault(guid, []).append(node)
        self._pump.start(self._read(node, self._tries))
        return node

    def _read(self, node: Found, tries: int) -> Task:
        """One query at a time for each node, whose management processor is slow. Starts where it last failed."""
        if node.description is None:
            if not (data := (yield tries, node.route, attributes.NODE_DESCRIPTION, 0, node.key)):
                return
            node.description = data[:64].partition(b"\0")[0]
        is_switch = node.is_switch
        if not (data := (yield tries, node.route, PORT_INFO, 0 if is_switch else node.entry_port, node.key)):
            return
        _note_addresses(node, data)
        for port in range(1, node.port_count + 1) if is_switch else (node.entry_port,):
            if port in node.bits:
                continue
            if is_switch and not (data := (yield tries, node.route, PORT_INFO, port, node.key)):
                if data is None:
                    return
                continue
            bits = attributes.link_bits(data)
            if attributes.may_be_fdr10(bits, node.device_id) and not (yield from _read_fdr10(node, port, tries)):
                return
            node.bits[port] = bits
            if port not in node.peers and is_linked(bits):
                self._pump.start(self._cross(node, port, self._tries))
        node.is_read = is_switch or (yield from _read_pkeys(node, tries))
        if node.advertises_manager:
            yield from self._ask_manager(node, max(tries, TRIES))

    def _ask_manager(self, node: Found, tries: int) -> Task:
        data = yield tries, node.route, attributes.SM_INFO, 0, node.key
        node.manager_state = attributes.manager_state(data) if data else None
        if node.manager_state == ManagerState.DISCOVERING:
            self._pump.hold_to(1)

    def _cross(self, near: Found, port: int, tries: int) -> Task:
        if len(near.route) >= _LONGEST_ROUTE:
            return
        route = near.route_through(port)
        data = yield tries, route, NODE_INFO, 0, self._keys.behind(near.port_guid, port)
        if not data or port in near.peers:
            return
        kind, _, guid, _, _, _, entry, _ = attributes.identity(data)
        namesakes = self._switches.get(guid, []) if attributes.NODE_KINDS.get(kind) is NodeKind.SWITCH else []
        far = namesakes[0] if namesakes else None
        if guid in self._shared_guids and len(namesakes) < _MOST_SWITCHES_WITH_ONE_GUID:
            far = yield from self._which_of(namesakes, entry, near, port)
        far = far or self._add(data, route)
        if far.peers.setdefault(entry, (near, port)) == (near, port):
            near.peers[port] = (far, entry)
        else:
            self._clashes.add(guid)

    def _which_of(
        self, switches: list[Found], entry: int, near: Found, port: int
    ) -> Generator[Query, bytes | None, Found | None]:
        """Of switches with one GUID, the one that sees `near` when it looks back along the cable."""
        for switch in switches:
            if switch.peers.get(entry, (near, port)) != (near, port):
                continue
            if data := (yield TRIES, switch.route_through(entry), NODE_INFO, 0, near.key):
                _, _, guid, _, _, _, arrival, _ = attributes.identity(data)
                if (guid, arrival) == (near.guid, port):
                    return switch
        return None

    def _reread(self, tried: dict[Found, set[bytes]]) -> Iterator[Task]:
        """Nodes that fell silent get another chance, by another route where there is one."""
        for node in [each for each in self.nodes if not each.is_read]:
            detour = next((each for each in _detours(node) if each not in tried.get(node, ())), None)
            if node not in tried or (detour and len(tried[node]) <= _MOST_DETOURS):
                tried.setdefault(node, set()).update((node.route, detour or node.route))
                node.route = detour or node.route
                yield self._read(node, _TRIES_ON_A_DETOUR)

    def _ask_again(self, asked: set[tuple[Found, int]]) -> Iterator[Task]:
        """The silence behind a port may be the fault of the route to its switch."""
        for node in self.nodes:
            if len(node.peers) < len(node.bits) and (
                ports := [port for port in node.silent_ports() if (node, port) not in asked]
            ):
                asked.update((node, port) for port in ports)
                yield self._detour_and_cross(node, ports)

    def _detour_and_cross(self, node: Found, ports: list[int]) -> Task:
        detour = next(_detours(node), None) if node.is_read else None
        if detour and (yield 1, detour, NODE_INFO, 0, node.key):
            node.route = detour
        # The whole sweep depends on the first cable.
        tries = _TRIES_ON_A_LOSSY_ROUTE if len(self.nodes) == 1 else _TRIES_ON_A_DETOUR
        for port in ports:
            self._pump.start(self._cross(node, port, tries))


def _detours(node: Found) -> Iterator[bytes]:
    """Other routes to a node, shortest first."""
    routes = (peer.route_through(port) for peer, port in node.peers.values() if peer.forwards)
    usable = (route for route in routes if not route.startswith(node.route) and len(route) <= _LONGEST_ROUTE)
    return iter(sorted(usable, key=len))


def _clean_routes(origin: Found) -> dict[Found, bytes]:
    """The shortest route to each node that can be reached without a lossy cable."""
    routes = {origin: origin.route}
    reached = [origin]
    for node in reached:
        for port, (peer, entry) in node.peers.items() if node is origin or node.is_switch else ():
            if peer not in routes and port not in node.lossy and entry not in peer.lossy:
                routes[peer] = routes[node] + bytes((port,))
                reached.append(peer)
    return routes


def _note_addresses(node: Found, port_info: bytes) -> None:
    node.lid, node.sm_lid, capabilities, protection, more = attributes.addresses(port_info)
    node.lmc, node.demands_key = protection & 0x7, protection >> 6 >= 2
    node.speed_generations = attributes.speed_generations(capabilities, more)
    node.advertises_manager = bool(capabilities & attributes.IS_SM)


def _read_fdr10(node: Found, port: int, tries: int) -> Step:
    if data := (yield tries, node.route, attributes.MELLANOX_PORT_INFO, port, node.key):
        node.fdr10[port] = attributes.fdr10_bits(data)
    return data is not None


def _read_pkeys(node: Found, tries: int) -> Step:
    """Managers fill the table from its start, so a block whose second half is empty is the last in use."""
    pkeys: list[int] = []
    for block in range(min(-(-node.pkey_capacity // _KEYS_IN_A_BLOCK), _MOST_BLOCKS_OF_KEYS)):
        if not (data := (yield tries, node.route, attributes.PKEY_TABLE, block, node.key)):
            return data is not None
        keys = attributes.pkey_block(data)
        pkeys += filter(partition_of, filter(None, keys))
        if not any(keys[_KEYS_IN_A_BLOCK // 2 :]):
            break
    node.pkeys = pkeys
    return True
