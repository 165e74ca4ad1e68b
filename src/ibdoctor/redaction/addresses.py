"""Gives GUIDs, MAC addresses and IP addresses aliases that keep what a diagnosis relies on."""

import secrets
from collections.abc import Iterable

from ibdoctor.redaction.mapping import Mapping

# Flipped in a link-local address and in a RoCE port's GUID, which are otherwise the card's own.
_LOCAL_BIT = 0x02 << 32
# AC-DE-48 is the vendor prefix that the IEEE's own examples use.
_FIRST_ALIAS_BLOCK = 0xACDE48_0000
# Leaves room for a neighbour that only a later copy shows.
_BLOCKS_BETWEEN_RUNS = 4
_NETWORK_ALIASES = (10, *range(100, 127), *range(11, 100), *range(128, 169), *range(170, 224), *range(1, 10))
_DOCUMENTATION_PREFIX = 0x2001_0DB8 << 32
_LOW_64 = (1 << 64) - 1


class Addresses:
    """Until `settle`, each method notes what it is shown. All of them return the alias, if there is one.

    A GUID is its card's MAC address with two bytes in the middle, so both go by one table, of blocks of 256
    addresses. Adjacent blocks get adjacent aliases, which keeps the offsets between the GUIDs of a card.
    """

    def __init__(self, mapping: Mapping, *, keep_hardware: bool = False) -> None:
        self._mapping, self._keep_hardware = mapping, keep_hardware
        self._blocks: set[str] = set()
        self._networks: set[tuple[int, int]] = set()
        self._prefixes: set[str] = set()

    def mac(self, value: int, *, sure: bool = True) -> int:
        block = value >> 8 & ~_LOCAL_BIT
        is_made_up = block >> 16 == 0 or value >> 40 == 0xFF
        if self._keep_hardware or is_made_up:
            return value
        key = f"{block:010x}"
        if alias := self._mapping.hardware.get(key):
            return (int(alias, 16) | value >> 8 & _LOCAL_BIT) << 8 | value & 0xFF
        if sure:
            self._blocks.add(key)
        return value

    def guid(self, value: int, *, sure: bool = True) -> int:
        alias = self.mac(value >> 40 << 24 | value & 0xFFFFFF, sure=sure)
        return alias >> 24 << 40 | value & 0xFFFF << 24 | alias & 0xFFFFFF

    def ipv4(self, value: int, *, sure: bool = True) -> int:
        first, second = value >> 24, value >> 16 & 0xFF
        if first in (0, 127) or first >= 224 or (first, second) == (169, 254):
            return value
        if alias := self._mapping.ipv4.get(f"{first}.{second}"):
            return int.from_bytes(bytes(_octets(alias))) << 16 | value & 0xFFFF
        if sure:
            self._networks.add((first, second))
        return value

    def gid(self, value: int) -> int:
        """Also any IPv6 address."""
        prefix, interface = value >> 64, value & _LOW_64
        if prefix >> 56 == 0xFF:
            return value
        if value >> 32 == 0xFFFF:
            return 0xFFFF << 32 | self.ipv4(value & 0xFFFFFFFF)
        if prefix >> 56 not in (0, 0xFE):
            self._prefixes.add(key := f"{prefix:016x}")
            prefix = int(self._mapping.ipv6.get(key, key), 16)
        return prefix << 64 | self.guid(interface)

    def settle(self) -> None:
        _assign_blocks(self._mapping.hardware, self._blocks)
        _assign_networks(self._mapping.ipv4, self._networks)
        for prefix in sorted(self._prefixes):
            self._mapping.ipv6.setdefault(prefix, f"{_DOCUMENTATION_PREFIX + len(self._mapping.ipv6) + 1:016x}")


def _assign_blocks(table: dict[str, str], blocks: Iterable[str]) -> None:
    aliases = {int(original, 16): int(alias, 16) for original, alias in table.items()}
    taken = set(aliases.values())
    highest = max(taken, default=_FIRST_ALIAS_BLOCK)
    for block in sorted({int(each, 16) for each in blocks} - aliases.keys()):
        beside = (aliases[block + step] - step for step in (-1, 1) if block + step in aliases)
        alias = next((each for each in beside if each not in taken), highest + _BLOCKS_BETWEEN_RUNS)
        aliases[block], table[f"{block:010x}"], highest = alias, f"{alias:010x}", max(highest, alias)
        taken.add(alias)


def _assign_networks(table: dict[str, str], networks: set[tuple[int, int]]) -> None:
    """One XOR for all second octets under a first octet keeps who shares a subnet, whatever its length."""
    pairs = [(_octets(original), _octets(alias)) for original, alias in table.items()]
    rules = {original[0]: (alias[0], original[1] ^ alias[1]) for original, alias in pairs}
    originals = {first for first, _ in networks} | rules.keys()
    for first, second in sorted(networks):
        if first not in rules:
            free = (each for each in _NETWORK_ALIASES if all(each != taken for taken, _ in rules.values()))
            rules[first] = min(free, key=originals.__contains__), 1 + secrets.randbelow(255)
        alias, mask = rules[first]
        table[f"{first}.{second}"] = f"{alias}.{second ^ mask}"


def _octets(text: str) -> list[int]:
    return [int(octet) for octet in text.split(".")]
