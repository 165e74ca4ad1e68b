"""Finds GUIDs and addresses in each way that tools write them, and writes their aliases the same way."""

import re
from ipaddress import IPv4Address, IPv6Address

from ibdoctor.redaction.addresses import Addresses

_RUN = re.compile(r"[0-9a-fA-F:.-]{7,}")
"""Quick to find, and every notation lies within one."""
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_NOTATION = re.compile(
    rf"""(?=[0-9a-f:]{{2}}|\d\.)(?:
      (?<![0-9a-z])(?:
          (?P<decimal_gid>(?:\d{{2,3}}:){{15}}\d{{2,3}})(?!:?[0-9a-f])
        | (?P<bytes>[0-9a-f]{{2}}(?P<separator>[:-])[0-9a-f]{{2}}(?:(?P=separator)[0-9a-f]{{2}}){{4,30}})
        | (?P<gid>(?:[0-9a-f]{{1,4}}:){{7}}[0-9a-f]{{1,4}}(?!:[0-9a-f]{{4}}\b)
            | (?:[0-9a-f]{{4}}(?::[0-9a-f]{{1,4}}){{0,6}}::|::ffff:)(?:[0-9a-f]{{1,4}}(?::[0-9a-f]{{1,4}}){{0,6}})?
          )(?!\.\d|:[0-9a-f]{{1,4}}\.\d)
        | (?P<groups>[0-9a-f]{{4}}(?::[0-9a-f]{{4}}){{3}})(?!:[0-9a-f])
      )(?![0-9a-z])
    | (?<![0-9a-f])(?P<hex>[0-9a-f]{{32}}|[0-9a-f]{{11,16}})(?![0-9a-z])
    | (?<![0-9a-z])(?<![0-9a-z]\.)(?P<ipv4>(?:{_OCTET}\.){{3}}{_OCTET})(?!\.?\d|[a-z_]|\.el\d)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_CONTEXT = 48
_NAMES_A_GUID = re.compile(r"(?:guid\w*\W*|\b[SHR]-)(?:0x)?$", re.IGNORECASE)
_NAMES_A_MAC = re.compile(r"(?:mac\w*\W*(?:0x)?|\b(?:enx|wlx))$", re.IGNORECASE)
_NAMES_A_COUNT = re.compile(
    r"(?:data|pkts|packets|wait|counter|errors|bits|bytes|extended|mask|status|addr|misc|tid)\w*\W*(?:0x)?$",
    re.IGNORECASE,
)
_NAMES_A_VERSION = re.compile(
    r"(?:\b(?:version|ver|firmware|fw|fw_ver|release|rev|bios|kernel(?!:))\b[ \t:=.]*|\d\.\d+-|lib[\w-]+-)$",
    re.IGNORECASE,
)
_NAMES_AN_ADDRESS = re.compile(r"\b(?:inet|addr\w*|ip|ping|ssh|from|via|brd|gateway|nid|nameserver)\W*$", re.IGNORECASE)
_FILLERS = (0x0300, 0xFFFE)
"""What stands in the middle of a GUID that was made from a MAC address."""


def rewrite_addresses(line: str, addresses: Addresses) -> str:
    pieces, done = [], 0
    for run in _RUN.finditer(line):
        # The lookaheads need to see a little past the run.
        for match in _NOTATION.finditer(line, max(done, run.start()), run.end() + 4):
            text, alias = match[0], _alias(match, addresses)
            if alias.lower() != text.lower():
                pieces += [line[done : match.start()], alias.upper() if text.isupper() else alias]
                done = match.end()
    return "".join(pieces) + line[done:]


def _alias(match: re.Match[str], addresses: Addresses) -> str:
    line, text, kind = match.string, match[0], match.lastgroup
    before = line[max(0, match.start() - _CONTEXT) : match.start()]
    if kind == "hex":
        return _hex(text, before, addresses)
    if kind == "ipv4":
        return _ipv4(text, before, line[match.end() : match.end() + 1], addresses)
    if kind == "bytes":
        return _bytes(text, match["separator"], addresses)
    if kind == "groups":
        is_prefix = text.endswith("00:0000")
        return addresses.guid(int(text.replace(":", ""), 16), sure=not is_prefix).to_bytes(8).hex(":", 2)
    return _gid(text, addresses) if kind == "gid" else _decimal_gid(text, addresses)


def _hex(text: str, before: str, addresses: Addresses) -> str:
    value = int(text, 16)
    if len(text) == 32:
        alias = addresses.gid(value) if value >> 120 == 0xFE else value
    elif len(text) == 12 and not _NAMES_A_GUID.search(before):
        alias = addresses.mac(value, sure=bool(_NAMES_A_MAC.search(before)))
    else:
        alias = addresses.guid(value, sure=False)
        if alias == value and _is_guid(value, text, before):
            addresses.guid(value)
    return f"{alias:0{len(text)}x}"


def _is_guid(value: int, text: str, before: str) -> bool:
    """As opposed to a pointer, a counter, a mask or a subnet prefix."""
    if before.endswith(("H-", "S-")) or _NAMES_A_GUID.search(before):
        return True
    if value >> 52 in (0xFE8, 0xFEC) or _NAMES_A_COUNT.search(before):
        return False
    is_hexadecimal = before.endswith("0x") or not text.isdecimal()
    if value >> 24 & 0xFFFF in _FILLERS:
        return is_hexadecimal or len(text) == 16
    return is_hexadecimal and value >> 48 > 0 and value & 0xFFFFFF > 0


def _ipv4(text: str, before: str, after: str, addresses: Addresses) -> str:
    ends_a_range = re.search(r"(?:\d+\.){3}\d+-$", before)
    if _NAMES_A_VERSION.search(before) and not ends_a_range:
        return text
    value = int(IPv4Address(text))
    # Four small numbers are more often a version than an address.
    sure = value >> 24 >= 10 or after in ("/", "@") or bool(_NAMES_AN_ADDRESS.search(before))
    return str(IPv4Address(addresses.ipv4(value, sure=sure)))


def _bytes(text: str, separator: str, addresses: Addresses) -> str:
    data = bytes.fromhex(text.replace(separator, ""))
    # PXE and DHCP put the hardware type, 1, before a MAC address.
    if len(data) == 6 or (len(data) == 7 and data[0] == 1):
        return (data[:-6] + addresses.mac(int.from_bytes(data[-6:])).to_bytes(6)).hex(separator)
    # An IPoIB address is a queue pair and a GID. A DHCP client id of that length ends in a bare GUID.
    is_gid = len(data) in (16, 20) and data[-16] in (0xFE, 0xFF)
    size, alias_of = (16, addresses.gid) if is_gid else (8, addresses.guid)
    if len(data) < size:
        return text
    return (data[:-size] + alias_of(int.from_bytes(data[-size:])).to_bytes(size)).hex(separator)


def _gid(text: str, addresses: Addresses) -> str:
    try:
        address = IPv6Address(text)
    except ValueError:
        return text
    alias = IPv6Address(addresses.gid(int(address)))
    if alias == address:
        return text
    return alias.packed.hex(":", 2) if len(text) == 39 else alias.compressed


def _decimal_gid(text: str, addresses: Addresses) -> str:
    """perftest's way."""
    octets = [int(octet) for octet in text.split(":")]
    if max(octets) > 0xFF:
        return text
    return ":".join(f"{octet:02}" for octet in addresses.gid(int.from_bytes(octets)).to_bytes(16))
