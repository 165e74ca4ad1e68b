"""This host's ports, through libibumad."""

import ctypes
import errno
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count

from ibdoctor.model.errors import InputError
from ibdoctor.model.hardware import PortState

_NAME_BYTES = 20
_MOST_DEVICES = 256
_Name = ctypes.c_char * _NAME_BYTES


class _UmadPort(ctypes.Structure):
    """umad_port_t."""

    _fields_ = (
        ("ca_name", _Name),
        *((name, ctypes.c_uint) for name in ("number", "lid", "lmc", "sm_lid", "sm_sl", "state", "physical", "rate")),
        ("capabilities", ctypes.c_uint32),
        ("prefix", ctypes.c_uint64.__ctype_be__),
        ("guid", ctypes.c_uint64.__ctype_be__),
        ("pkey_count", ctypes.c_uint),
        ("pkeys", ctypes.POINTER(ctypes.c_uint16)),
        ("link_layer", _Name),
    )


@dataclass(frozen=True, slots=True)
class LocalPort:
    device: str
    number: int
    guid: int
    prefix: int
    state: int
    sm_lid: int
    sm_sl: int
    pkeys: tuple[int, ...]

    @property
    def label(self) -> str:
        return f"{self.device}/{self.number}"

    @property
    def has_link(self) -> bool:
        return self.state > PortState.DOWN


@cache
def library() -> ctypes.CDLL:
    try:
        umad = ctypes.CDLL("libibumad.so.3", use_errno=True)
    except OSError as error:
        raise InputError(
            "libibumad is not installed; install libibumad3 (Debian, Ubuntu, SUSE) or libibumad (Red Hat)"
        ) from error
    umad.umad_init()
    return umad


def local_ports() -> list[LocalPort]:
    """Every InfiniBand port. Ethernet and Omni-Path ports are left out."""
    names = (_Name * _MOST_DEVICES)()
    devices = [name.value for name in names[: max(0, library().umad_get_cas_names(names, _MOST_DEVICES))]]
    return [port for device in devices if not device.startswith(b"hfi") for port in _ports_of(device)]


def _ports_of(device: bytes) -> Iterator[LocalPort]:
    for number in count(1):
        port = _UmadPort()
        if library().umad_get_port(device, number, ctypes.byref(port)) < 0:
            return
        pkeys = tuple(port.pkeys[: port.pkey_count])
        library().umad_release_port(ctypes.byref(port))
        if port.link_layer in (b"InfiniBand", b"IB"):
            yield LocalPort(device.decode(), number, port.guid, port.prefix, port.state, port.sm_lid, port.sm_sl, pkeys)


def open_port(port: LocalPort) -> int:
    ctypes.set_errno(0)
    descriptor: int = library().umad_open_port(port.device.encode(), port.number)
    if descriptor >= 0:
        return descriptor
    cause = ctypes.get_errno()
    if descriptor != -errno.EIO:
        raise InputError(f"{port.label} has no management device; load its driver with `modprobe ib_umad`")
    if cause in (errno.EACCES, errno.EPERM):
        raise InputError(f"no permission to open /dev/infiniband/umad* for {port.label}; run as root")
    raise InputError(
        f"cannot open /dev/infiniband/umad* for {port.label} ({os.strerror(cause)}); "
        "a container needs that device passed in"
    )
