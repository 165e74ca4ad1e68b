"""ip addr and ip link, long or brief. Only IPoIB interfaces are kept."""

import re
from collections.abc import Iterator, Sequence
from ipaddress import IPv4Interface

from ibdoctor.model.evidence import Fact
from ibdoctor.model.subnet import Interface
from ibdoctor.readers.blocks import Block, Line

_HEADER = re.compile(
    r"(?:\d+: )?(?P<name>[\w.-]++)(?:@(?P<parent>[\w.-]++))?(?:: |\s+[A-Z]+\s+(?:\S+\s+)?)<(?P<flags>[A-Z_,-]*)>"
)
_HARDWARE_ADDRESS = re.compile(r"(?P<broadcast>brd )?\b(?P<bytes>(?:[0-9a-f]{2}:){19}[0-9a-f]{2})\b", re.IGNORECASE)
_MOST_LINES = 12


def read(block: Block) -> Iterator[Interface]:
    headers = [(n, match) for n, line in enumerate(block.lines) if (match := _HEADER.match(line.body))]
    for (start, header), end in zip(headers, [*(n for n, _ in headers[1:]), len(block.lines)], strict=False):
        lines = block.lines[start : min(end, start + _MOST_LINES)]
        if header["name"].startswith("ib") or any("link/infiniband" in line.body for line in lines):
            yield _interface(header, lines, block)


def _interface(header: re.Match[str], lines: Sequence[Line], block: Block) -> Interface:
    def find(pattern: str) -> Fact[str] | None:
        return next((Fact(m[1], line) for line in lines if (m := re.search(pattern, line.body))), None)

    flags, first = header["flags"].split(","), lines[0]
    guid = pkey = None
    for line in lines[:4]:
        for address in _HARDWARE_ADDRESS.finditer(line.body):
            raw = bytes.fromhex(address["bytes"].replace(":", ""))
            if raw[4] == 0xFF:
                pkey = pkey or Fact(int.from_bytes(raw[8:10]), line)
            else:
                guid = guid or Fact(int.from_bytes(raw[12:]), line)
    mtu = find(r"\bmtu (\d{1,6})")
    return Interface(
        first,
        header["name"],
        port_guid=guid,
        parent=header["parent"] or "",
        enabled=Fact("UP" in flags, first),
        carrier=Fact("LOWER_UP" in flags, first),
        mtu=mtu and Fact(int(mtu.value), mtu.quote),
        mode=find(r"\bmode (datagram|connected)"),
        pkey=pkey,
        addresses=_addresses(lines, block),
    )


def _addresses(lines: Sequence[Line], block: Block) -> Fact[tuple[IPv4Interface, ...]] | None:
    found = []
    for line in lines:
        if match := re.match(r"inet (\S+/\d+)", line.body):
            try:
                found.append(Fact(IPv4Interface(match[1]), line))
            except ValueError:
                return None  # The author has masked the address.
    if found:
        return Fact(tuple(fact.value for fact in found), found[0].quote)
    lists_addresses = block.ran("ip") and any("address".startswith(word) for word in block.words[1:3] if word)
    return Fact((), lines[0]) if lists_addresses and not block.is_filtered else None
