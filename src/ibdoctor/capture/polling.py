"""Reads this node's port states and counters again and again, for a tenth of what the collector costs.

The collector still decides which adapters are safe to read. Between its runs, threads list the same
files in the same form. A read that waits for firmware holds up only its own thread.
"""

import fcntl
import math
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread

from ibdoctor.capture.local import Depth, Root, collect
from ibdoctor.model import frames
from ibdoctor.model.documents import Document
from ibdoctor.model.evidence import Gap

_ADAPTERS = "sys/class/infiniband"
_LINK_FILES = ("state", "phys_state", "rate", "sm_lid", "link_layer")
_COUNTER_FILES = (
    "counters/symbol_error",
    "counters/link_error_recovery",
    "counters/port_rcv_errors",
    "counters/local_link_integrity_errors",
    "counters/excessive_buffer_overrun_errors",
    "counters/link_downed",
    "counters/port_xmit_discards",
    "counters/port_xmit_wait",
    "counters/port_xmit_data",
    "counters/port_rcv_data",
    "counters_ext/port_xmit_data_64",
    "counters_ext/port_rcv_data_64",
)
_FLOODS = re.compile(r"the counters of (\S+)")
_SECONDS_BETWEEN_COLLECTIONS = 600
_SECONDS_FOR_AN_ADAPTER = 5


class Poller:
    def __init__(self, root: Root, excluded: Sequence[str]) -> None:
        self._root, self._excluded = root, excluded
        self._top = Path(root or os.environ.get("IBDOCTOR_ROOT") or "/").absolute()
        self._collected = -math.inf
        self.devices: list[str] = []
        self._files: dict[str, tuple[str, ...]] = {}
        self._host = ""
        self.boot = ""

    def poll(self) -> Document:
        devices, boot = (
            _names(f"{self._top}/{_ADAPTERS}"),
            _content(f"{self._top}/proc/sys/kernel/random/boot_id")[-36:],
        )
        is_stale = time.monotonic() - self._collected > _SECONDS_BETWEEN_COLLECTIONS
        if is_stale or devices != self.devices or boot != self.boot:
            self.devices, self.boot = devices, boot
            return self._collect()
        return Document.of("sysfs", self._reread())

    def is_virtual(self, device: str) -> bool:
        return (self._top / _ADAPTERS / device / "device/physfn").exists()

    def _collect(self) -> Document:
        document = collect(Depth.COUNTERS, root=self._root, excluded=self._excluded)
        with document.open() as stream:
            text = stream.read().decode(errors="replace")
        headers = [header for line in text.split("\n") if (header := frames.HEADER.match(line))]
        commands = {header["command"] for header in headers}
        flooding = {found[1] for command in commands if (found := _FLOODS.search(command))}
        self._host = headers[0]["host"] if headers else ""
        self._files = {
            device: _LINK_FILES if device in flooding else _LINK_FILES + _COUNTER_FILES
            for device in self.devices
            if f"sysfs {device}" in commands
        }
        # An adapter that gave no answer is not on the list, so the collector has to try it again.
        is_whole = self._files and f"{frames.END} status=1" not in text
        self._collected = time.monotonic() if is_whole else -math.inf
        return document

    def _reread(self) -> str:
        listings: dict[str, str] = {}
        threads = [Thread(target=self._list, args=(device, listings), daemon=True) for device in self._files]
        for thread in threads:
            thread.start()
        deadline = time.monotonic() + _SECONDS_FOR_AN_ADAPTER
        for thread in threads:
            thread.join(deadline - time.monotonic())
        return "".join(self._section(device, listings.get(device)) for device in self._files)

    def _section(self, device: str, listing: str | None) -> str:
        if listing is None:
            hosts = (self._host,) if self._host else ()
            return frames.frame_gap(Gap(device, "the adapter gave no answer", hosts, requested=True))
        return frames.frame(self._host, f"sysfs {device}", time.time(), listing)

    def _list(self, device: str, listings: dict[str, str]) -> None:
        folder = f"{_ADAPTERS}/{device}"
        with suppress(OSError):
            lock = os.open(self._top / folder, os.O_RDONLY)
            try:
                _wait_briefly_for(lock)
                ports = _names(f"{self._top}/{folder}/ports")
                names = ["node_guid", *(f"ports/{port}/{name}" for port in ports for name in self._files[device])]
                contents = ((name, _content(f"{self._top}/{folder}/{name}")) for name in names)
                listings[device] = "".join(f"/{folder}/{name}:{value}\n" for name, value in contents if value)
            finally:
                os.close(lock)


def _wait_briefly_for(lock: int) -> None:
    """The collector's lock. A stuck reader keeps it, so readers never pile up on one adapter."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        time.sleep(1)
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _content(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(200).partition(b"\n")[0].decode(errors="replace").strip()
    except OSError:
        return ""
