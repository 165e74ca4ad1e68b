"""One sweep of a subnet at a time on a host."""

import errno
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ibdoctor.capture.fabric.umad import LocalPort
from ibdoctor.model.errors import InputError

_PATIENCE_SECONDS = 120.0


@contextmanager
def turn_to_sweep(port: LocalPort, patience: float = _PATIENCE_SECONDS) -> Iterator[None]:
    """The lock is an abstract socket's name, which needs no shared folder and dies with its process.

    Before a sweep a subnet is known only by its prefix and manager. Two that look alike merely take turns.
    """
    deadline = time.monotonic() + patience
    with socket.socket(socket.AF_UNIX) as lock:
        while not _bind(lock, f"\0ibdoctor-sweep-{port.prefix:x}-{port.sm_lid}"):
            if time.monotonic() > deadline:
                raise InputError(f"another sweep of this subnet has been running on this host for over {patience:g} s")
            time.sleep(0.05)
        yield


def _bind(lock: socket.socket, name: str) -> bool:
    try:
        lock.bind(name)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return False
    return True
