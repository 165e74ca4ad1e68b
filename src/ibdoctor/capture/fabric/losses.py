"""Finds the cables that lose packets."""

from collections.abc import Iterable, Iterator, Sequence

from ibdoctor.capture.fabric.attributes import NODE_INFO
from ibdoctor.capture.fabric.found import Found
from ibdoctor.capture.fabric.pump import Pump, Task

Hop = tuple[Found, int]
"""A cable, in the direction away from this node and port."""

_PACKETS_OF_A_TEST = 32
_LOSSES_THAT_COUNT = 2
_LOSSES_THAT_SUFFICE = 3
_MOST_SUSPECTS = 64
# Discovery crosses a cable once. Where this many packets go round, every cable gets several.
_PACKETS_FOR_ALL_CABLES = 4096
_FEWEST_PACKETS_WORTH_SENDING = 8


def exercise_cables(pump: Pump, nodes: Sequence[Found]) -> None:
    """Any loss is left in the pump's record."""
    forwarding = [node for node in nodes if node.forwards]
    each = min(_PACKETS_OF_A_TEST, _PACKETS_FOR_ALL_CABLES // max(1, sum(len(node.peers) for node in forwarding)))
    if each >= _FEWEST_PACKETS_WORTH_SENDING:
        pump.run(_until_one_is_lost((node, port), each) for node in forwarding for port in node.peers)


def on_routes_with_losses(directed: Pump, nodes: Sequence[Found]) -> Iterator[Hop]:
    return (hop for route in directed.losses for hop in _hops(nodes[0], route))


def to_hosts_with_losses(routed: Pump, nodes: Sequence[Found]) -> Iterator[Hop]:
    return (hop for node in nodes if node.lid in routed.losses and not node.forwards for hop in node.peers.values())


def measure_losses(pump: Pump, nodes: Sequence[Found], suspects: Iterable[Hop]) -> None:
    """Blames only the first lossy cable on any route."""
    nearest = sorted(dict.fromkeys(suspects), key=lambda hop: len(hop[0].route))[:_MOST_SUSPECTS]
    pump.run(map(_test, nearest))
    for node, port in nearest:
        if any(earlier in before.lossy for before, earlier in _hops(nodes[0], node.route)):
            node.lossy.pop(port, None)


def _hops(origin: Found, route: bytes) -> Iterator[Hop]:
    """As far as the route is known."""
    node = origin
    for port in route[1:]:
        if port not in node.peers:
            return
        yield node, port
        node = node.peers[port][0]


def _until_one_is_lost(hop: Hop, packets: int) -> Task:
    node, port = hop
    for _ in range(packets):
        if (yield 1, node.route_through(port), NODE_INFO, 0, node.peers[port][0].key) is None:
            return


def _test(hop: Hop) -> Task:
    node, port = hop
    lost = sent = 0
    while sent < _PACKETS_OF_A_TEST and lost < _LOSSES_THAT_SUFFICE:
        sent += 1
        lost += (yield 1, node.route_through(port), NODE_INFO, 0, node.peers[port][0].key) is None
    if lost >= _LOSSES_THAT_COUNT:
        node.lossy[port] = (lost, sent)
