"""The files of an adapter and of its ports."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import Adapter, CounterSample, Port
from ibdoctor.model.subnet import partition_of
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.collected.files import Folder

_COUNTERS = {
    "symbol_error": "SymbolErrorCounter",
    "link_error_recovery": "LinkErrorRecoveryCounter",
    "link_downed": "LinkDownedCounter",
    "port_rcv_errors": "PortRcvErrors",
    "port_rcv_remote_physical_errors": "PortRcvRemotePhysicalErrors",
    "port_rcv_switch_relay_errors": "PortRcvSwitchRelayErrors",
    "port_xmit_discards": "PortXmitDiscards",
    "port_xmit_constraint_errors": "PortXmitConstraintErrors",
    "port_rcv_constraint_errors": "PortRcvConstraintErrors",
    "local_link_integrity_errors": "LocalLinkIntegrityErrors",
    "excessive_buffer_overrun_errors": "ExcessiveBufferOverrunErrors",
    "VL15_dropped": "VL15Dropped",
    "port_xmit_wait": "PortXmitWait",
    "port_xmit_data": "PortXmitData",
    "port_rcv_data": "PortRcvData",
    "port_xmit_packets": "PortXmitPkts",
    "port_rcv_packets": "PortRcvPkts",
}
# Before Linux 4.5 the 64-bit counters had files of their own. Coming last, they win.
COUNTER_FILES = {
    **{f"counters/{file}": name for file, name in _COUNTERS.items()},
    **{f"counters_ext/{file}_64": name for file, name in _COUNTERS.items() if file.endswith(("data", "packets"))},
}


def adapter_in(folder: Folder, name: str) -> Iterator[Adapter]:
    address = folder.fact("device", _address) or folder.fact("PCI_SLOT_NAME", _address)
    adapter = Adapter(
        folder.quote,
        name,
        address.value if address else "",
        guid=folder.fact("node_guid", values.guid),
        system_guid=folder.fact("sys_image_guid", values.guid),
        part_id=folder.fact("device/device", values.integer) or folder.fact("hca_type", _part_id),
        firmware=folder.fact("fw_ver", lambda text: values.word(text) if text[:1].isdigit() else None),
        board_id=folder.fact("board_id", str),
        description=folder.fact("node_desc", str),
    )
    if adapter != Adapter(folder.quote, name):
        yield adapter


def port_in(folder: Folder, device: str, number: int, block: Block) -> Port:
    gid = folder.fact("gids/0", values.gid)
    counts = {
        name: Fact(int(found[0]), found[1])
        for file, name in COUNTER_FILES.items()
        if (found := folder.get(file)) and found[0].isdecimal() and len(found[0]) <= 20
    }
    # A file of a copied tree has no command line, so its own first line stands for one.
    is_copied = block.ran("cat") and block.command_line in block.lines[:1]
    return Port(
        device,
        number,
        guid=gid and Fact(gid.value % 2**64, gid.quote),
        subnet_prefix=gid and Fact(gid.value >> 64, gid.quote),
        lid=folder.fact("lid", values.integer),
        sm_lid=folder.fact("sm_lid", values.integer),
        state=folder.fact("state", values.port_state),
        physical=folder.fact("phys_state", values.physical_state),
        link_layer=folder.fact("link_layer", values.link_layer),
        rate=folder.fact("rate", values.number),
        speed=folder.fact("rate", values.speed),
        lanes=folder.fact("rate", values.lanes),
        capabilities=folder.fact("cap_mask", values.integer),
        pkeys=_key_table(folder, block),
        samples=(CounterSample(counts, block.time, routine=is_copied),) if counts else (),
    )


def _key_table(folder: Folder, block: Block) -> Fact[tuple[int, ...]] | None:
    """One entry, or a few picked by value, cannot show that a key is absent."""
    if "pkeys/0" not in folder and not block.ran("sysfs"):
        return None
    indexes = sorted(int(file[6:]) for file in folder if file.startswith("pkeys/") and file[6:].isdecimal())
    entries = [entry for index in indexes if (entry := folder.fact(f"pkeys/{index}", values.integer))]
    if not entries or not (block.ran("sysfs") or "pkeys/*" in block.command or entries[-1].value == 0):
        return None
    return Fact(tuple(each.value for each in entries if partition_of(each.value)), entries[0].quote)


def _address(text: str) -> str | None:
    return values.pci_address(text.rpartition("/")[2])


def _part_id(hca_type: str) -> int | None:
    match = re.match(r"MT(\d{4,5})\b", hca_type)
    return int(match[1]) if match else None
