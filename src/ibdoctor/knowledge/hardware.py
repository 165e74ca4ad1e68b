"""What adapters, switches and cables can do."""

import re
from functools import cache
from typing import TypeVar

from msgspec import Struct

from ibdoctor.knowledge.files import DATA, load
from ibdoctor.model.hardware import Adapter
from ibdoctor.model.rates import Speed


class Product(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    source: str
    infiniband: tuple[str, ...] = ()

    @property
    def speeds(self) -> frozenset[Speed]:
        """A ceiling: boards are also sold at lower speeds."""
        return frozenset(Speed[name] for name in self.infiniband)


class Chip(Product, frozen=True, kw_only=True):
    ids: tuple[int, ...]
    spelled: str
    """A pattern for the names that tools and people give it."""
    driver: str = ""
    virtual_ids: tuple[int, ...] = ()
    dropped_in: tuple[int, ...] = ()
    """The first release of the vendor's stack that no longer drives it."""


class CableFamily(Product, frozen=True, kw_only=True):
    prefix: str
    ethernet_only: bool = False


class Opcode(Struct, frozen=True, forbid_unknown_fields=True):
    """A status opcode of mlxlink."""

    codes: tuple[int, ...]
    meaning: str
    shows: str = ""
    suggests: str = ""


P = TypeVar("P")


def _table(name: str, kind: type[P]) -> list[P]:
    return load(DATA / f"{name}s.toml", dict[str, list[kind]])[name]  # type: ignore[valid-type]


@cache
def adapter_chips() -> list[Chip]:
    return _table("adapter", Chip)


@cache
def switch_chips() -> list[Chip]:
    return _table("switch-chip", Chip)


@cache
def cable_families() -> list[CableFamily]:
    return _table("cable", CableFamily)


@cache
def opcodes() -> dict[int, Opcode]:
    return {code: opcode for opcode in _table("opcode", Opcode) for code in opcode.codes}


@cache
def chip_with_id(device_id: int) -> Chip | None:
    return next((chip for chip in adapter_chips() if device_id in (*chip.ids, *chip.virtual_ids)), None)


def chip_of(adapter: Adapter) -> Chip | None:
    return chip_with_id(adapter.part_id.value) if adapter.part_id else None


def is_virtual(device_id: int) -> bool:
    chip = chip_with_id(device_id)
    return chip is not None and device_id in chip.virtual_ids


def chip_named(text: str, chips: list[Chip]) -> Chip | None:
    """The tables list the longer name first, so 'ConnectX-6 Dx' is not taken for 'ConnectX-6'."""
    return next((chip for chip in chips if re.search(chip.spelled, text, re.IGNORECASE)), None)


def cable_family(part: str) -> CableFamily | None:
    return next((family for family in cable_families() if part.upper().startswith(family.prefix)), None)
