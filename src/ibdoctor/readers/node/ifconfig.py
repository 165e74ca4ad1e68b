"""ifconfig, old and new. Only IPoIB interfaces are kept."""

import re
from collections.abc import Iterator, Sequence
from ipaddress import IPv4Interface
from itertools import pairwise

from ibdoctor.model.evidence import Fact
from ibdoctor.model.subnet import Interface
from ibdoctor.readers.blocks import Block, Line

_HEADER = re.compile(r"([\w.-]++)(?:: flags=\d+<|\s++Link encap:)")
_FLAGS = re.compile(r"(?:flags=\d+<|^)([A-Z, ]{0,80}BROADCAST[A-Z, ]{0,80})>?\s*+mtu[: ](\d{1,6})", re.IGNORECASE)
_ADDRESS = re.compile(r"inet (?:addr:)?(\S++).{0,60}?mask[: ](\S+)", re.IGNORECASE)
_MOST_LINES = 8


def read(block: Block) -> Iterator[Interface]:
    starts = [n for n, line in enumerate(block.lines) if _HEADER.match(line.body)]
    for start, end in pairwise([*starts, len(block.lines)]):
        lines = block.lines[start : min(end, start + _MOST_LINES)]
        name = re.split(r"[:\s]", lines[0].body, maxsplit=1)[0]
        state = next(((match, line) for line in lines if (match := _FLAGS.search(line.body))), None)
        if state and (name.startswith("ib") or any("InfiniBand" in line.body for line in lines[:4])):
            match, line = state
            flags = re.findall(r"\w+", match[1])
            yield Interface(
                lines[0],
                name,
                enabled=Fact("UP" in flags, line),
                carrier=Fact("RUNNING" in flags, line),
                mtu=Fact(int(match[2]), line),
                addresses=_addresses(lines, block),
            )


def _addresses(lines: Sequence[Line], block: Block) -> Fact[tuple[IPv4Interface, ...]] | None:
    for line in lines:
        if match := _ADDRESS.match(line.body):
            try:
                return Fact((IPv4Interface(f"{match[1]}/{match[2]}"),), line)
            except ValueError:
                return None  # The author has masked the address.
    is_whole = not block.is_filtered and any("RX packets" in line.body for line in lines)
    return Fact((), lines[0]) if is_whole and not any(line.body.startswith("inet ") for line in lines) else None
