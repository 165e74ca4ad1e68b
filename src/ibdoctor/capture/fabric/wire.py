"""Sends management packets and receives their answers.

Every packet is built here, and its method is a constant: Get. Nothing can ask for a Set.
"""

import ctypes
from enum import IntEnum
from struct import Struct
from typing import Self

from ibdoctor.capture.fabric import umad
from ibdoctor.model.errors import InputError
from ibdoctor.model.subnet import DEFAULT_PARTITION, FULL_MEMBER

_GET = 0x01
_MAD_BYTES = 256
_PERMISSIVE_LID = 0xFFFF
_GSI_QKEY = 0x80010000


class Service(IntEnum):
    """Management classes."""

    SUBNET = 0x01
    ADMINISTRATION = 0x03
    PERFORMANCE = 0x04
    MELLANOX = 0x0A
    DIRECTED = 0x81


_VERSIONS = {service: 2 if service is Service.ADMINISTRATION else 1 for service in Service}
_PKEY_INDEX, _PKEY_INDEX_OFFSET = Struct("=H"), 56

Answer = tuple[int, int, int, bytes]
"""Non-zero if it timed out; the answer's status; its transaction id; its bytes from offset 64."""


class Wire:
    """One open port. A context manager."""

    def __init__(self, port: umad.LocalPort, timeout: float) -> None:
        self.port, self.timeout = port, timeout
        self._milliseconds = round(timeout * 1000)
        self._umad = umad.library()
        self._descriptor = umad.open_port(port)
        self._agents = {
            service: self._umad.umad_register(self._descriptor, service, _VERSIONS[service], 0, None)
            for service in Service
        }
        if self._agents[Service.DIRECTED] < 0:
            self.__exit__()
            raise InputError(f"{port.label} may not send subnet management packets; sweep from a physical function")
        self._lay_out(self._umad.umad_size())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # The kernel frees agents with the port, but the simulator has only 32 for the life of a process.
        for agent in (each for each in self._agents.values() if each >= 0):
            self._umad.umad_unregister(self._descriptor, agent)
        self._umad.umad_close_port(self._descriptor)

    def _lay_out(self, header: int) -> None:
        """libibumad's header comes first, and its size is known only once a port is open."""
        self._directed, self._routed, self._answer = (
            ctypes.create_string_buffer(header + _MAD_BYTES) for _ in range(3)
        )
        self._header = header
        self._umad.umad_set_addr(self._directed, _PERMISSIVE_LID, 0, 0, 0)
        self._directed[header : header + 4] = bytes((1, Service.DIRECTED, 1, _GET))  # type: ignore[call-overload]
        self._pack_directed = Struct(">B4xIH2xIQI92x64s").pack_into
        self._directed_agent = self._agents[Service.DIRECTED]
        self._pack_routed = Struct(f">20xIIHB{header - 31}xBBBB8xIH6x232s").pack_into
        self._unpack = Struct(f">4xI{header - 8}x4xH6xI48x192s").unpack_from
        self._length = ctypes.c_int()
        self._length_pointer = ctypes.byref(self._length)
        usable = [key for key in (DEFAULT_PARTITION | FULL_MEMBER, DEFAULT_PARTITION) if key in self.port.pkeys]
        self._pkey_index = self.port.pkeys.index(usable[0]) if usable and header > _PKEY_INDEX_OFFSET else 0

    def get_directed(self, transaction: int, route: bytes, attribute: int, modifier: int, key: int) -> int:
        """`route` is a zero and then the port to leave by at each hop. Negative if the packet was not sent."""
        packet = self._directed
        self._pack_directed(
            packet, self._header + 7, len(route) - 1, transaction, attribute, modifier, key, 0xFFFFFFFF, route
        )
        sent: int = self._umad.umad_send(
            self._descriptor, self._directed_agent, packet, _MAD_BYTES, self._milliseconds, 0
        )
        return sent

    def get_routed(self, transaction: int, lid: int, attribute: int, service: Service, body: bytes) -> int:
        """`body` is what follows the common header. Negative if the packet was not sent."""
        packet = self._routed
        queue_pair, qkey = (0, 0) if service is Service.SUBNET else (1, _GSI_QKEY)
        level = self.port.sm_sl if service is Service.ADMINISTRATION else 0
        version = _VERSIONS[service]
        self._pack_routed(
            packet, 0, queue_pair, qkey, lid, level, 1, service, version, _GET, transaction, attribute, body
        )
        if self._pkey_index:
            _PKEY_INDEX.pack_into(packet, _PKEY_INDEX_OFFSET, self._pkey_index)
        sent: int = self._umad.umad_send(
            self._descriptor, self._agents[service], packet, _MAD_BYTES, self._milliseconds, 0
        )
        return sent

    def receive(self, milliseconds: int) -> Answer | None:
        self._length.value = _MAD_BYTES
        if self._umad.umad_recv(self._descriptor, self._answer, self._length_pointer, milliseconds) < 0:
            return None
        return self._unpack(self._answer)
