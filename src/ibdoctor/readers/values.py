"""Parsers for the values that several tools print. Each returns None for what it cannot read."""

import re
from functools import lru_cache
from ipaddress import IPv6Address

from ibdoctor.model.hardware import LinkLayer, PhysicalState, PortState
from ibdoctor.model.rates import Speed

PCI_ADDRESS = r"(?:[0-9a-f]{4,5}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]"
SPEED_NAME = r"FDR10|[SDQFEHNX]DR"

_STATES = {"down": PortState.DOWN, "init": PortState.INIT, "arm": PortState.ARMED, "active": PortState.ACTIVE}
_PHYSICAL_STATES = {
    "sleep": PhysicalState.SLEEP,
    "polling": PhysicalState.POLLING,
    "disable": PhysicalState.DISABLED,
    "portconfig": PhysicalState.TRAINING,
    "linkup": PhysicalState.LINK_UP,
    "linkerror": PhysicalState.ERROR_RECOVERY,
    "phytest": PhysicalState.PHY_TEST,
}
# The nodes of a cluster print the same few values.
_remembered = lru_cache(maxsize=1024)


@_remembered
def integer(text: str) -> int | None:
    """Decimal, or hexadecimal with 0x."""
    match = re.match(r"0[xX]([0-9a-fA-F]{1,32})|\d{1,30}", text)
    return None if match is None else int(match[1], 16) if match[1] else int(match[0])


@_remembered
def number(text: str) -> float | None:
    match = re.match(r"-?\d{1,30}(?:\.\d+)?", text)
    return float(match[0]) if match else None


def word(text: str) -> str | None:
    return next(iter(text.split()), None)


def guid(text: str) -> int | None:
    match = re.match(r"(?:0x)?([0-9a-f]{16})\b", text.replace(":", ""), re.IGNORECASE)
    return int(match[1], 16) if match else None


def gid(text: str) -> int | None:
    try:
        return int(IPv6Address((word(text) or "").rstrip(",.")))
    except ValueError:
        return None


def pci_address(text: str) -> str | None:
    match = re.fullmatch(PCI_ADDRESS, text.lower())
    return None if match is None else match[0] if match[0].count(":") == 2 else f"0000:{match[0]}"


def version(text: str) -> tuple[int, ...] | None:
    match = re.search(r"\d{1,6}(?:\.\d{1,6}){1,5}", text)
    return tuple(map(int, match[0].split("."))) if match else None


@_remembered
def port_state(text: str) -> PortState | None:
    name = re.sub(r"^\d+: *|port_", "", text.lower())
    return next((state for start, state in _STATES.items() if name.startswith(start)), None)


@_remembered
def physical_state(text: str) -> PhysicalState | None:
    name = re.sub(r"^\d+:|[ _]", "", text.lower())
    return next((state for start, state in _PHYSICAL_STATES.items() if name.startswith(start)), None)


@_remembered
def link_layer(text: str) -> LinkLayer | None:
    name = text.lower()
    if name.startswith("eth"):
        return LinkLayer.ETHERNET
    return LinkLayer.INFINIBAND if name.startswith(("infiniban", "ib")) else None


@_remembered
def speed(text: str) -> Speed | None:
    match = re.search(SPEED_NAME, text.upper())
    return Speed[match[0]] if match else None


@_remembered
def lanes(text: str) -> int | None:
    match = re.search(r"(?<![\w.])(1|2|4|8|12)x", text, re.IGNORECASE)
    return int(match[1]) if match else None
