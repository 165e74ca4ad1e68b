"""The files of an adapter's PCI function, and of the bridges above it."""

from collections.abc import Iterator, Mapping

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import Adapter
from ibdoctor.model.pci import PciDevice, PcieLink
from ibdoctor.readers import values
from ibdoctor.readers.collected.files import Folder

_INFINIBAND_CLASSES = ("0x0207", "0x0c06")
_BRIDGE_CLASS = "0x0604"


def pci_devices(folders: Mapping[tuple[str, str, str], Folder], *, is_whole: bool) -> Iterator[Value]:
    """The collector's listing `is_whole`: it has each adapter on the bus, with or without a driver."""
    bridges = {bridge for kind, _, bridge in folders if kind == "function"}
    for (kind, name, bridge), folder in folders.items():
        if kind == "pci":
            # Reached through the adapter's link, so the address may be unknown; the name then stands for it.
            address = folders.get(("adapter", name, ""), Folder()).fact("PCI_SLOT_NAME", values.pci_address)
            yield _device(folder, address.value if address else name, "", is_bridge=False)
        elif kind == "function":
            code = folder.get("class", ("",))[0]
            is_adapter = code.startswith(_INFINIBAND_CLASSES)
            is_bridge = name in bridges or code.startswith(_BRIDGE_CLASS)
            yield _device(folder, name, bridge, is_bridge=is_bridge)
            if is_adapter and is_whole:
                yield Adapter(folder["class"][1], pci_address=name, part_id=folder.fact("device", values.integer))


def _device(folder: Folder, address: str, parent: str, *, is_bridge: bool) -> PciDevice:
    errors = (Fact(text.split()[0], line) for file, (text, line) in folder.items() if _is_counted_error(file))
    return PciDevice(
        folder.quote,
        address,
        parent=parent,
        link=_link(folder, "current"),
        best_link=_link(folder, "max"),
        driver=folder.fact("driver", lambda text: text.rpartition("/")[2]),
        slot=folder.fact("slot", str),
        errors=tuple(errors),
        is_bridge=is_bridge,
    )


def _is_counted_error(entry: str) -> bool:
    """Probing by the firmware or the kernel leaves unsupported requests behind on healthy buses."""
    file, *counter = entry.split()
    is_uncorrectable = file in ("aer_dev_fatal", "aer_dev_nonfatal") and len(counter) == 2
    return is_uncorrectable and counter[1] != "0" and not counter[0].startswith(("TOTAL", "UnsupReq"))


def _link(folder: Folder, which: str) -> Fact[PcieLink] | None:
    speed, width = folder.fact(f"{which}_link_speed", values.number), folder.fact(f"{which}_link_width", values.integer)
    # A virtual function has no link of its own, and reads as 0 or 255 lanes.
    if not speed or not width or not 0 < width.value <= 32:
        return None
    best_width = folder.fact("max_link_width", values.integer)
    is_narrow = best_width is not None and width.value < best_width.value
    return Fact(PcieLink(speed.value, width.value), width.quote if is_narrow else speed.quote)
