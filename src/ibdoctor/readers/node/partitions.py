"""OpenSM's partitions.conf."""

import re
from collections.abc import Iterator

from ibdoctor.model.rates import MTU_BY_CODE, RATE_BY_CODE
from ibdoctor.model.subnet import PartitionFile, PartitionRule, partition_of
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line

# In a diff, the line after "+" is the one in force, and that after "-" is gone.
_START = re.compile(r"(?!-)[\w-]*+\s*+=\s*+(0x[0-9a-f]{1,4})\s*+[,:]", re.IGNORECASE)
_DEFAULT_MTU_CODE = 4
_DEFAULT_RATE_CODE = 3
_MOST_LINES_OF_A_RULE = 20_000


def read(block: Block) -> Iterator[PartitionFile]:
    rules = [_rule(line, text) for line, text in _definitions(block)]
    if rules:
        whole = block.ran("cat") and not block.is_filtered
        yield PartitionFile(rules[0].quote, tuple(rules), complete=whole)


def _definitions(block: Block) -> Iterator[tuple[Line, str]]:
    first: Line | None = None
    parts: list[str] = []
    for line in block.lines:
        text = line.body.partition("#")[0].removeprefix("+")
        if _START.match(text):
            first, parts = line, []
        if first is not None and len(parts) < _MOST_LINES_OF_A_RULE:
            parts.append(text)
            if ";" in text:
                yield first, "\n".join(parts).partition(";")[0].lower()
                first = None


def _rule(line: Line, text: str) -> PartitionRule:
    head, _, body = re.sub(r"[ \t]", "", text).partition(":")
    name, *flags = head.replace("\n", "").split(",")
    options = dict(flag.partition("=")[::2] for flag in flags)
    members = re.findall(r"(?<![\w=:])(all(?:_cas)?|0x[0-9a-f]{9,16})\b(?:=(\w+))?", body)
    is_full = {who: (kind or options.get("defmember")) in ("full", "both") for who, kind in members}
    return PartitionRule(
        line,
        partition_of(values.integer(name.partition("=")[2]) or 0),
        ipoib="ipoib" in options,
        mtu=MTU_BY_CODE.get(values.integer(options.get("mtu", "")) or 0, MTU_BY_CODE[_DEFAULT_MTU_CODE]),
        rate=RATE_BY_CODE.get(values.integer(options.get("rate", "")) or 0, RATE_BY_CODE[_DEFAULT_RATE_CODE]),
        everyone=is_full.get("all_cas", is_full.get("all")),
        members=tuple((int(who, 16), full) for who, full in is_full.items() if who.startswith("0x")),
    )
