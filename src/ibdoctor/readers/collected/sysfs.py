"""sysfs, as the collector lists it and as people paste it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ibdoctor.model.evidence import Fact, Gap, Value
from ibdoctor.model.hardware import DeviceListing
from ibdoctor.model.machine import Machine
from ibdoctor.model.subnet import Interface
from ibdoctor.model.system import CrashRecords, Kernel
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.collected.files import Folder, files_in
from ibdoctor.readers.collected.sysfs_adapters import adapter_in, port_in
from ibdoctor.readers.collected.sysfs_pci import pci_devices

_ADAPTER = r"(?:(?:^|/)infiniband/|^(?:\./)?(?=(?:mlx\d|qib|hfi1|mthca|ibp)[^/]*/))(?P<name>[^/]*)"
_FOLDERS = {
    "port": re.compile(rf"{_ADAPTER}/ports/(?P<number>\d{{0,3}})/(?P<file>.+)"),
    "pci": re.compile(rf"{_ADAPTER}/device/(?P<file>(?:current|max)_link_\w+|aer_\w+)$"),
    "adapter": re.compile(rf"{_ADAPTER}/(?P<file>.+)"),
    "interface": re.compile(r"/net/(?P<name>[^/]+)/(?P<file>\w+)$"),
    "function": re.compile(rf"(?:/(?P<number>{values.PCI_ADDRESS}))?/(?P<name>{values.PCI_ADDRESS})/(?P<file>\w+)$"),
    "system": re.compile(r"(?:proc|sys)/(?P<name>)(?P<file>.+)"),
}
_INTERFACE_IS_UP = 0x1
_LONGEST_PATH = 400

Key = tuple[str, str, str]
"""The kind of folder, its name, and a port's number or a function's bridge."""


def read(block: Block) -> Iterator[Value]:
    folders: dict[Key, Folder] = {}
    for path, content, line in files_in(block):
        if len(path) < _LONGEST_PATH and (place := _place(path)):
            key, file = place
            if key not in folders:
                folders[key] = Folder()
            if file == "device/uevent":
                file, _, content = content.partition("=")
            elif file.startswith("aer_"):
                file = f"{file} {content}"
            folders[key][file] = content, line
    for (kind, name, number), folder in folders.items():
        if kind == "port":
            yield (port := port_in(folder, name, int(number or 0), block))
            if block.ran("sysfs") and not (port.state or port.physical or port.is_ethernet):
                # The firmware answers for the state, so this is how a dead adapter can look.
                hosts = (block.origin.host,) if block.origin.host else ()
                yield Gap(f"{name}/{number}", "its state could not be read", hosts, requested=True)
        elif kind == "adapter":
            yield from adapter_in(folder, name)
        elif kind == "interface":
            yield from _interface(folder, name)
        elif kind == "system":
            yield from _system(folder, is_collected=block.ran("sysfs"))
    yield from pci_devices(folders, is_whole=block.command == "sysfs pci")


@lru_cache(maxsize=20_000)
def _place(path: str) -> tuple[Key, str] | None:
    """Nodes of a cluster list the same paths, so each is taken apart once."""
    for kind, pattern in _FOLDERS.items():
        if match := pattern.search(path):
            return (kind, match["name"], match.groupdict().get("number") or ""), match["file"]
    return None


def _interface(folder: Folder, name: str) -> Iterator[Interface]:
    guid = folder.fact("address", lambda text: values.guid(text[-23:]) if text.count(":") == 19 else None)
    mode = folder.fact("mode", lambda text: text if text in ("datagram", "connected") else None)
    if guid or mode or "pkey" in folder or name.startswith("ib"):
        flags, carrier = folder.fact("flags", values.integer), folder.fact("carrier", values.integer)
        parent = folder.fact("parent", values.word)
        yield Interface(
            folder.quote,
            name,
            port_guid=guid,
            parent=parent.value if parent else "",
            enabled=flags and Fact(bool(flags.value & _INTERFACE_IS_UP), flags.quote),
            carrier=Fact(bool(carrier.value), carrier.quote) if carrier else folder.fact("operstate", _has_carrier),
            mtu=folder.fact("mtu", values.integer),
            mode=mode,
            pkey=folder.fact("pkey", values.integer),
        )


def _has_carrier(state: str) -> bool | None:
    return {"up": True, "down": False, "lowerlayerdown": False}.get(state)


def _system(folder: Folder, *, is_collected: bool) -> Iterator[Value]:
    if release := folder.fact("sys/kernel/osrelease", values.word):
        yield Kernel(release)
    if armed := folder.fact("kernel/kexec_crash_loaded", lambda text: text == "1"):
        yield CrashRecords(armed=armed)
    if not is_collected:
        return
    if names := folder.fact("class/infiniband", str.split):
        yield DeviceListing(names.quote, tuple(names.value))
    machine = Machine(
        folder.fact("class/dmi/id/product_name", str),
        folder.fact("module/mlx5_core/version", str) or folder.fact("module/mlx4_core/version", str),
        folder.fact("uptime", values.number),
    )
    if machine != Machine():
        yield machine
