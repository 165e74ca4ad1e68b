"""ip addr, link and route: long, brief or JSON. Only IPoIB interfaces and their virtual functions are kept."""

import re
from collections.abc import Iterator, Sequence
from ipaddress import IPv4Interface
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.subnet import Interface, VirtualFunction
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.node.embedded_json import printed_json

_NAME = r"(?P<name>[\w.-]++)(?:@(?P<parent>[\w.-]++))?"
_HEADER = re.compile(rf"(?:\d+: )?{_NAME}(?::\s++|\s++[A-Z]++\s++(?:\S++\s++)?)<(?P<flags>[A-Z_,-]*)>")
_BRIEF_ADDRESSES = re.compile(rf"(?=ib){_NAME}\s++(?P<state>UP|DOWN)(?P<addresses>(?:\s++[\w.:]++/\d++)*+)")
_ROUTE = re.compile(r"[\d.]++/(?P<length>\d++) dev (?P<name>ib[\w.]++) +proto kernel .{0,30}src (?P<source>[\d.]++)")
_HARDWARE_ADDRESS = re.compile(r"\b(?:[0-9a-f]{2}:){19}[0-9a-f]{2}\b", re.IGNORECASE)
_FUNCTION = re.compile(r"vf (\d{1,4})\b.{0,400}?(?:PORT_GUID (\S{23}), )?link-state (\w+)")
_MOST_LINES = 12


def read(block: Block) -> Iterator[Value]:
    lines = [*block.lines, *_json_as_lines(block)]
    starts = [n for n, line in enumerate(lines) if _HEADER.match(line.body)]
    for start, end in pairwise([*starts, len(lines)]):
        own = [line for line in lines[start : min(end, start + _MOST_LINES)] if not line.body.startswith("vf ")]
        header = _HEADER.match(own[0].body)
        if header and _is_ipoib(header["name"], own):
            yield from _interface(header, own, block)
            yield from _functions(header["name"], lines[start:end])
    for line in block.lines:
        if route := _ROUTE.match(line.body):
            address = replace(line, body=f"inet {route['source']}/{route['length']}")
            carrier = Fact(False, line) if "linkdown" in line.body else None
            yield Interface(line, route["name"], carrier=carrier, addresses=_addresses([address], block))
        elif block.ran("ip") and (brief := _BRIEF_ADDRESSES.fullmatch(line.body)):
            listed = [replace(line, body=f"inet {each}") for each in brief["addresses"].split() if ":" not in each]
            carrier, addresses = Fact(brief["state"] == "UP", line), _addresses([line, *listed], block)
            yield Interface(line, brief["name"], parent=brief["parent"] or "", carrier=carrier, addresses=addresses)


def _is_ipoib(name: str, lines: Sequence[Line]) -> bool:
    kinds = (match[1] for line in lines if (match := re.search(r"\blink/(\w+)", line.body)))
    return next(kinds, "infiniband" if name.startswith("ib") else "") == "infiniband"


def _interface(header: re.Match[str], lines: Sequence[Line], block: Block) -> Iterator[Interface]:
    def find(pattern: str) -> Fact[str] | None:
        return next((Fact(m[1], line) for line in lines if (m := re.search(pattern, line.body))), None)

    flags, first = header["flags"].split(","), lines[0]
    guid = pkey = None
    for line in lines[:4]:
        for address in _HARDWARE_ADDRESS.findall(line.body):
            raw = bytes.fromhex(address.replace(":", ""))
            if raw[4] == 0xFF:
                pkey = pkey or Fact(int.from_bytes(raw[8:10]), line)
            else:
                guid = guid or Fact(int.from_bytes(raw[12:]), line)
    mtu = find(r"\bmtu (\d{1,6})")
    parent = "" if header["parent"] in (None, "NONE") else header["parent"]
    yield Interface(
        first,
        header["name"],
        port_guid=guid,
        parent=parent,
        enabled=Fact("UP" in flags, first),
        carrier=Fact("LOWER_UP" in flags, first),
        mtu=mtu and Fact(int(mtu.value), mtu.quote),
        mode=find(r"\bmode (datagram|connected)"),
        pkey=pkey or _key_in_name(header, first),
        addresses=_addresses(lines, block),
    )
    # ip says M-DOWN of a parent in another namespace too, and calls that one 'if<index>'.
    if "M-DOWN" in flags and parent and not re.fullmatch(r"if\d+", parent):
        yield Interface(first, parent, enabled=Fact(False, first))


def _key_in_name(header: re.Match[str], line: Line) -> Fact[int] | None:
    """The kernel names a child after its parent and its key."""
    parent, _, key = header["name"].rpartition(".")
    is_default_name = parent == header["parent"] and re.fullmatch("[89a-f][0-9a-f]{3}", key)
    return Fact(int(key, 16), line) if is_default_name else None


def _functions(interface: str, lines: Sequence[Line]) -> Iterator[VirtualFunction]:
    for line in lines:
        if match := _FUNCTION.match(line.body):
            yield VirtualFunction(line, interface, int(match[1]), values.guid(match[2] or ""), match[3])


def _addresses(lines: Sequence[Line], block: Block) -> Fact[tuple[IPv4Interface, ...]] | None:
    found = []
    for line in lines:
        if match := re.match(r"inet (\S+)", line.body):
            try:
                found.append(Fact(IPv4Interface(match[1]), line))
            except ValueError:
                return None  # The author has masked the address.
    if found:
        return Fact(tuple(fact.value for fact in found), found[0].quote)
    subject = next((word for word in block.words[1:] if not word.startswith("-")), "link")
    lists_addresses = block.ran("ip") and "address".startswith(subject) and "-6" not in block.words
    return Fact((), lines[0]) if lists_addresses and not block.is_filtered else None


def _json_as_lines(block: Block) -> Iterator[Line]:
    for printed in printed_json(block.lines):
        for link in printed.objects():
            if link.get("link_type") == "infiniband" and isinstance(link.get("ifname"), str):
                line = printed.next_line_with(link["ifname"])
                yield from (replace(line, body=body) for body in _as_text(link))


def _as_text(link: dict[str, Any]) -> Iterator[str]:
    parent = f"@{link['link']}" if link.get("link") else ""
    yield f"{link['ifname']}{parent}: <{','.join(link.get('flags', ()))}> mtu {link.get('mtu')}"
    yield f"link/infiniband {link.get('address')} brd {link.get('broadcast')}"
    yield f"mode {link.get('linkinfo', {}).get('info_data', {}).get('mode')}"
    for address in link.get("addr_info", ()):
        yield f"{address.get('family')} {address.get('local')}/{address.get('prefixlen')}"
    for each in link.get("vfinfo_list", ()):
        yield f"vf {each.get('vf')} PORT_GUID {each.get('port guid')}, link-state {each.get('link_state')}"
