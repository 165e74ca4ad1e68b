"""Reads port counters and switch firmware, which are asked for by LID."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from struct import Struct

from ibdoctor.capture.fabric.attributes import CLASS_PORT_INFO
from ibdoctor.capture.fabric.found import Found, Tally
from ibdoctor.capture.fabric.pump import TRIES, Pump, Task
from ibdoctor.capture.fabric.wire import Service
from ibdoctor.model.fabric import UNICAST_LIDS
from ibdoctor.model.hardware import PortState

_ERRORS = (
    "SymbolErrorCounter",
    "LinkErrorRecoveryCounter",
    "LinkDownedCounter",
    "PortRcvErrors",
    "PortRcvRemotePhysicalErrors",
    "PortRcvSwitchRelayErrors",
    "PortXmitDiscards",
    "PortXmitConstraintErrors",
    "PortRcvConstraintErrors",
    "LocalLinkIntegrityErrors",
    "ExcessiveBufferOverrunErrors",
    "VL15Dropped",
    "PortXmitWait",
)
TRAFFIC = ("PortXmitData", "PortRcvData")
# The 32-bit data counters fill up within seconds, so only the wide ones are kept.
NAMES_BY_WIDTH = {False: _ERRORS, True: (*TRAFFIC, *_ERRORS)}

PORT_COUNTERS, PORT_COUNTERS_EXTENDED, _GENERAL_INFO = 0x12, 0x1D, 0x17
_HAS_WIDE_ERROR_COUNTERS = 1 << 6
_MELLANOX = bytes.fromhex("0002c9")
SELECTING_PORT = [bytes(41) + bytes((port,)) for port in range(256)]
_narrow = Struct(">4xHBBHHHHBBxB2xH16xI").unpack_from
_wide = Struct(">8x2Q48x13Q").unpack_from
narrow_traffic = Struct(">24x2I").unpack_from
wide_traffic = Struct(">8x2Q").unpack_from
_firmware = Struct(">xBBB28x3I").unpack_from


def read_counters(pump: Pump, nodes: Sequence[Found]) -> None:
    """The narrow counters are always there, so if the first node of a model has only those, the rest are not asked."""
    nodes = list(addressable(nodes))
    firsts = {(node.vendor_id, node.device_id): node for node in reversed(nodes)}
    pump.run(_learn_width(node) for node in firsts.values() if node.has_wide_counters is None)
    for node in nodes:
        if firsts[node.vendor_id, node.device_id].has_wide_counters is False:
            node.has_wide_counters = False
    pump.run(map(_count, nodes))


def read_firmware(pump: Pump, nodes: Sequence[Found]) -> None:
    """One switch of each model is asked first, since a model that does not offer this stays silent."""
    by_model: dict[int, list[Found]] = {}
    for node in nodes:
        if node.is_switch and node.vendor_id == _MELLANOX and node.tallies:
            by_model.setdefault(node.device_id, []).append(node)
    pump.run(_ask_firmware(switches[0], 1) for switches in by_model.values())
    pump.run(_ask_firmware(each, TRIES) for first, *others in by_model.values() if first.firmware for each in others)


def addressable(nodes: Sequence[Found]) -> Iterator[Found]:
    """An answer from a LID that two ports have could be either's."""
    holders = Counter(node.lid for node in nodes)
    for node in nodes:
        is_active = any(node.status(port).state is PortState.ACTIVE for port in node.bits)
        if is_active and node.lid in UNICAST_LIDS and holders[node.lid] == 1:
            yield node


def _narrow_counts(data: bytes) -> tuple[int, ...]:
    """Two of the narrow counters share a byte."""
    counts = _narrow(data)
    return *counts[:9], counts[9] >> 4, counts[9] & 0xF, *counts[10:]


QUERY_BY_WIDTH: dict[bool, tuple[int, Callable[[bytes], tuple[int, ...]]]] = {
    False: (PORT_COUNTERS, _narrow_counts),
    True: (PORT_COUNTERS_EXTENDED, _wide),
}
"""The attribute to ask for, and what turns its answer into the counts of NAMES_BY_WIDTH."""


def _count(node: Found) -> Task:
    """Ports that are down are read too: a flapping link may be down just now."""
    node.is_uncounted = True
    if node.has_wide_counters is None:
        yield from _learn_width(node)
    if (wide := node.has_wide_counters) is None:
        return
    attribute, unpack = QUERY_BY_WIDTH[wide]
    by_port = {}
    answered = False
    for port in node.bits:
        data = yield TRIES, node.lid, attribute, Service.PERFORMANCE, SELECTING_PORT[port]
        if data is None:
            return
        answered = answered or bool(data)
        if data and any(counts := unpack(data)):
            by_port[port] = counts
    if answered:
        node.tallies.append(Tally(time.time(), wide, by_port))
        node.is_uncounted = False


def _learn_width(node: Found) -> Task:
    data = yield TRIES, node.lid, CLASS_PORT_INFO, Service.PERFORMANCE, b""
    if data is not None:
        node.has_wide_counters = bool(data and data[7] & _HAS_WIDE_ERROR_COUNTERS)


def _ask_firmware(switch: Found, tries: int) -> Task:
    if data := (yield tries, switch.lid, _GENERAL_INFO, Service.MELLANOX, b""):
        numbers = _firmware(data)
        major, minor, patch = numbers[3:] if any(numbers[3:]) else numbers[:3]
        switch.firmware = f"{major}.{minor}.{patch:04}" if major else ""
