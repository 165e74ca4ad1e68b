"""lspci, from one line a device up to -vvv. Only adapters and the bridges above them are kept."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from ibdoctor.knowledge.hardware import adapter_chips, chip_named
from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import Adapter
from ibdoctor.model.pci import BusListing, PciDevice
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.node.pci_details import bus_below, with_details

_HEADER = re.compile(rf"({values.PCI_ADDRESS})\s++([\w -]{{3,45}}(?: \[\w{{4}}\])?): (.*)", re.IGNORECASE)
_NETWORK = re.compile(r"(?:class )?(?:infiniband|network|ethernet|fabric|020[078]|0280|0c06)", re.IGNORECASE)
_VENDOR = re.compile(r"mellanox|\b15b3:|\b1077:7|infiniband|omni-?path|\b8086:24f[01]", re.IGNORECASE)
_IDS = re.compile(r"(?:\b(?:15b3|1077):|\b8086:(?=24f)|Mellanox Technologies Device )([0-9a-f]{4})\b", re.IGNORECASE)
_RECOVERY_IDS = frozenset((0x191, 0x1F6, 0x1F8, 0x1FF, 0x209, 0x20B, 0x20D, *range(0x20F, 0x220)))
_SEARCH_FOR_ADAPTERS = re.compile(r"Mell|-i.{0,9}mell|15b3")
_LEAST_DEVICES_ON_A_BUS = 5


def read(block: Block) -> Iterator[Value]:
    headers = [(n, match) for n, line in enumerate(block.lines) if (match := _HEADER.match(line.body))]
    ends = pairwise([*(n for n, _ in headers), len(block.lines)])
    stanzas = [(header, block.lines[start:end]) for (_, header), (start, end) in zip(headers, ends, strict=True)]
    adapters = [device for header, lines in stanzas if (device := _adapter(header, lines))]
    bridges = dict(_bridges(stanzas))
    yield from _with_paths(adapters, bridges)
    for device in adapters:
        if device.part_id and not device.in_recovery:
            yield Adapter(device.quote, pci_address=device.address, part_id=Fact(device.part_id, device.quote))
    if not headers and (details := list(_grepped_details(block))):
        yield from details
    elif block.ran("lspci") and block.command_line and not block.status and _shows_every_adapter(block, len(headers)):
        yield BusListing(block.command_line, len(adapters))


def _adapter(header: re.Match[str], lines: Sequence[Line]) -> PciDevice | None:
    kind, name, first = header[2], header[3], lines[0]
    # A mail client may have wrapped the chip's name onto the next line.
    if len(lines) > 1 and ":" not in lines[1].body and "[" in lines[1].body:
        name = f"{name} {lines[1].body}"
    if not _VENDOR.search(header[0]):
        return None
    part_id = _part_id(name)
    in_recovery = "flash recovery" in name.lower() or part_id in _RECOVERY_IDS
    if not in_recovery and not _NETWORK.match(kind):
        return None
    device = PciDevice(
        first,
        values.pci_address(header[1]) or "",
        name,
        in_recovery=Fact(True, first) if in_recovery else None,
        all_ones=Fact(True, first) if "(rev ff)" in name else None,
        part_id=part_id,
        is_ethernet=kind.lower().removeprefix("class ").startswith(("ethernet", "0200")),
    )
    return with_details(device, lines[1:])


def _part_id(name: str) -> int:
    if ids := _IDS.search(name):
        return int(ids[1], 16)
    chip = chip_named(name, adapter_chips())
    known = () if chip is None else chip.virtual_ids if "virtual function" in name.lower() else chip.ids
    return known[0] if known else 0


def _bridges(stanzas: Sequence[tuple[re.Match[str], Sequence[Line]]]) -> Iterator[tuple[str, PciDevice]]:
    """Each bridge, by the domain and bus that it leads to."""
    for header, lines in stanzas:
        if header[2].lower().startswith(("pci bridge", "0604")) and (bus := bus_below(lines)):
            address = values.pci_address(header[1]) or ""
            bridge = PciDevice(lines[0], address, header[3], is_bridge=True)
            yield f"{address.partition(':')[0]}:{bus}", with_details(bridge, lines[1:])


def _with_paths(adapters: Sequence[PciDevice], bridges: dict[str, PciDevice]) -> Iterator[PciDevice]:
    pending, seen = list(adapters), set()
    for device in pending:
        above = bridges.get(device.address.rpartition(":")[0])
        yield replace(device, parent=above.address if above else "")
        if above and above.address not in seen:
            seen.add(above.address)
            pending.append(above)


def _grepped_details(block: Block) -> Iterator[PciDevice]:
    """grep has taken the header away, so only the command can say which device this is."""
    links = [line for line in block.lines if line.body.startswith(("LnkCap:", "LnkSta:"))]
    address = values.pci_address(block.option("-s")) if block.ran("lspci") else None
    if links and (address or "15b3" in block.command):
        yield with_details(PciDevice(links[0], address or ""), links)
    controls = (line for line in block.lines if line.body.startswith("ACSCtl:") and "ReqRedir+" in line.body)
    if line := next(controls, None):
        yield PciDevice(line, "", acs_redirects=Fact(True, line), is_bridge=True)


def _shows_every_adapter(block: Block, devices: int) -> bool:
    if _SEARCH_FOR_ADAPTERS.search(block.command.rpartition("grep")[2]):
        return not any("not found" in line.body for line in block.lines[:1]) and "-s" not in block.words
    return not block.is_filtered and devices >= _LEAST_DEVICES_ON_A_BUS
