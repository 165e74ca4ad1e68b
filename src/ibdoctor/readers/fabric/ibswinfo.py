"""ibswinfo, which reads the enclosure of an unmanaged switch."""

import re
from collections.abc import Iterator, Sequence

from ibdoctor.model.enclosures import Enclosure, Part
from ibdoctor.model.evidence import Fact
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.fabric.common import tidy

_FIELD = re.compile(r"([\w #()/:.-]{1,40}?)\s*+[|:]\s++(.*)")
_SUPPLY = re.compile(r"psu\s?(\d)\.?", re.IGNORECASE)
_STATUSES = {"OK": True, "ERROR": False}


def read(block: Block) -> Iterator[Enclosure]:
    lines = [line for line in block.lines if line.body]
    rules = {index for index, line in enumerate(lines) if line.body.startswith("=====")}
    titles = [index + 1 for index in sorted(rules) if index + 2 in rules and "|" not in lines[index + 1].body]
    for start, end in zip([0, *titles], [*titles, len(lines)], strict=True):
        if enclosure := _enclosure(lines[start:end], lines[start].body if start else ""):
            yield enclosure


def _enclosure(lines: Sequence[Line], title: str) -> Enclosure | None:
    fields: dict[str, Fact[str]] = {}
    parts: list[Part] = []
    supply = ""
    for line in lines:
        if line.body.startswith("---"):
            supply = ""
        elif match := _FIELD.match(line.body[:200]):
            name, value = tidy(match[1]).lower(), match[2].strip()
            fields.setdefault(name, Fact(value, line))
            if begun := _SUPPLY.match(name):
                supply, name = f"PSU{begun[1]}", name[begun.end() :].strip()
            elif "temp" in name:
                supply = ""
            parts += _parts(line, supply, name, value)
    temperature = _degrees(fields, "temperature (c)")
    if not parts and not (temperature and "max temp (c)" in fields):
        return None
    guid = values.guid(fields["guid"].value) if "guid" in fields else None
    limit = _degrees(fields, "warn threshold (c)")
    return Enclosure(lines[0], title, guid or 0, tuple(parts), temperature, limit)


def _parts(line: Line, supply: str, name: str, value: str) -> Iterator[Part]:
    """The fan of a power supply counts as part of the supply."""
    if name.startswith("fan#") and (speed := values.number(value)) is not None:
        yield Part(line, name.partition(" ")[0], is_fan=True, is_working=speed > 0)
    elif value.upper() in _STATUSES and (name == "dc power" or name.startswith("fan") or (supply and name == "status")):
        label = f"{supply} {name.replace('dc', 'DC')}".strip()
        yield Part(line, label, name.startswith("fan") and not supply, _STATUSES[value.upper()])


def _degrees(fields: dict[str, Fact[str]], name: str) -> Fact[float] | None:
    """Of a pair such as 95/105, the first."""
    field = fields.get(name)
    degrees = values.number(field.value) if field else None
    return None if field is None or degrees is None else Fact(degrees, field.quote)
