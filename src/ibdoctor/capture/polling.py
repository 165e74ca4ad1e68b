"""Reads this node's ports again and again, for a fraction of what the collector costs.

The collector decides what is safe to read, and only the folders that it has listed are read again. Each adapter has
a thread, so a read that waits for firmware holds up no other.
"""

import fcntl
import math
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from os.path import dirname
from pathlib import Path
from threading import Thread

from ibdoctor.capture.local import Depth, Root, collect
from ibdoctor.model import frames
from ibdoctor.model.documents import Document
from ibdoctor.model.evidence import Gap

_ADAPTERS = "sys/class/infiniband"
_LISTED_FOLDER = re.compile(rf"^\.?/{_ADAPTERS}/([^/\s]+)/(ports/\d+/(?:\w+/)?)\w+:", re.MULTILINE)
_SECONDS_BETWEEN_COLLECTIONS = 600
_SECONDS_FOR_AN_ADAPTER = 5


class Poller:
    def __init__(self, root: Root, excluded: Sequence[str], wanted: Sequence[str]) -> None:
        """`wanted` are the files to read again, from a port's folder."""
        self._root, self._excluded, self._wanted = root, excluded, wanted
        self._top = Path(root or os.environ.get("IBDOCTOR_ROOT") or "/").absolute()
        self._collected = -math.inf
        self.devices: list[str] = []
        self._files: dict[str, list[str]] = {}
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
        header = frames.HEADER.match(text)
        self._host, self._files = header["host"] if header else "", {}
        for device, folder in dict.fromkeys(_LISTED_FOLDER.findall(text)):
            paths = ("/".join((*folder.split("/")[:2], name)) for name in self._wanted)
            self._files.setdefault(device, ["node_guid"]).extend(it for it in paths if folder == f"{dirname(it)}/")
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
                contents = ((name, _content(f"{self._top}/{folder}/{name}")) for name in self._files[device])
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
