"""libibumad over a Topology, for what ibsim cannot do: M_Keys, XDR, 64-bit counters, firmware, several rails."""

import ctypes
import errno
import struct
from collections import deque

from ibdoctor.capture.fabric import umad
from ibdoctor.model.evidence import Gap
from ibdoctor.model.sweeping import FabricOptions
from ibdoctor.workflows.diagnose import diagnose_documents
from ibdoctor.workflows.fabric import fabric_documents

HEADER = 64
DIRECTED, PERFORMANCE, MELLANOX = 0x81, 0x04, 0x0A
_WIDTHS = {1: 1, 2: 16, 4: 2}
# LinkSpeed, LinkSpeedExt and LinkSpeedExt2
_SPEEDS = {"SDR": (1, 0, 0), "QDR": (4, 0, 0), "FDR10": (4, 0, 0), "FDR": (4, 1, 0), "EDR": (4, 2, 0), "HDR": (4, 4, 0), "NDR": (4, 8, 0), "XDR": (4, 8, 2)}  # fmt: skip


class FakeUmad:
    def __init__(self, topology, monkeypatch, local=("node002",)):
        self.topology, self.local = topology, local
        self.lids = {name: lid for lid, name in enumerate(topology.devices, 1)}
        self.managers = {"node001": 3}
        self.best = {}
        """By device: the rate that its ports enable and support, where that is not the topology's."""
        self.mkeys, self.firmware, self.wide_counts = {}, {}, {}
        self.deaf = set()
        """Ports that drop every packet which arrives on them or passes through."""
        self.open_error = 0
        self.sent, self.wrong_keys, self.most_in_flight = [], 0, {}
        self._answers = deque()
        monkeypatch.setattr(umad, "library", lambda: self)

    def documents(self, **options):
        return list(fabric_documents(FabricOptions(sweep=True, **options)))

    def text(self, **options):
        return "".join(each.open().read().decode() for each in self.documents(**options) if not isinstance(each, Gap))

    def diagnosis(self, *others, **options):
        diagnosis = diagnose_documents([*others, *self.documents(**options)])
        assert not [gap for gap in diagnosis.not_checked if "a bug in ibdoctor" in gap.because]
        return diagnosis

    def umad_get_cas_names(self, names, _most):
        for index in range(len(self.local)):
            names[index].value = b"mlx5_%d" % index
        return len(self.local)

    def umad_get_port(self, device, number, reference):
        if number > 1:
            return -errno.ENODEV
        port, name = reference._obj, self.local[int(device[5:])]
        self._pkeys = (ctypes.c_uint16 * 1)(0xFFFF)
        port.pkeys, port.pkey_count, port.link_layer = self._pkeys, 1, b"InfiniBand"
        port.guid, port.prefix, port.sm_lid = self.topology.port_guid(name), 0xFE80 << 48, self.lids["node001"]
        port.state = 4 if self.topology.devices[name].cables else 1
        return 0

    def umad_open_port(self, device, _number):
        ctypes.set_errno(self.open_error)
        self._origin = self.local[int(device[5:])]
        return -errno.EIO if self.open_error else 7

    def umad_size(self):
        return HEADER

    def umad_register(self, _descriptor, service, *_):
        return int(service)

    def umad_release_port(self, *_):
        return 0

    umad_close_port = umad_unregister = umad_set_addr = umad_release_port

    def umad_send(self, _descriptor, service, packet, *_):
        mad = packet.raw[HEADER:]
        self.sent.append(mad)
        attribute, modifier = struct.unpack_from(">H2xI", mad, 16)
        if service == DIRECTED:
            data = self._directed(mad, attribute, modifier)
        else:
            (lid,) = struct.unpack_from(">H", packet, 28)
            name = next((name for name, each in self.lids.items() if each == lid), None)
            data = name and self._routed(name, service, attribute, mad[65])
        header = struct.pack("=II", service, 0 if data is not None else errno.ETIMEDOUT).ljust(HEADER, b"\0")
        self._answers.append(header + mad[:64] + (data or b"").ljust(192, b"\0"))
        self.most_in_flight[service] = max(self.most_in_flight.get(service, 0), len(self._answers))
        return 0

    def umad_recv(self, _descriptor, buffer, *_):
        if not self._answers:
            return -errno.ETIMEDOUT
        buffer.raw = self._answers.popleft()
        return 0

    def _directed(self, mad, attribute, modifier):
        name, entry = self._origin, 1
        for port in mad[129 : 129 + mad[7]]:
            name, entry, _ = self.topology.devices[name].cables.get(port, (None, 0, ""))
            if name is None or (name, entry) in self.deaf:
                return None
        device, key = self.topology.devices[name], int.from_bytes(mad[24:32])
        if key != self.mkeys.get(name, key):
            self.wrong_keys += bool(key)
            return None
        if attribute == 0x11:
            port_guid = device.guid + (not device.is_switch)
            fields = (1 + device.is_switch, device.port_count, device.guid, port_guid, 128, device.device_id, entry)
            return struct.pack(">2xBB8xQQHH4xB", *fields) + bytes.fromhex("0002c9")
        if attribute == 0x15:
            return self._port_info(name, modifier)
        if attribute == 0x20:
            return bytes(20) + bytes((self.managers[name],)) if name in self.managers else None
        if attribute == 0xFF90:
            return struct.pack(">4x3I", 1, 1, device.cables.get(modifier, ("",))[-1].endswith("FDR10"))
        return {0x10: device.description.encode(), 0x16: b"\xff\xff"}[attribute]

    def _port_info(self, name, port):
        info = bytearray(64)
        capabilities = 0xC000 | 2 * (name in self.managers)
        struct.pack_into(
            ">Q8xHHI", info, 0, self.mkeys.get(name, 0), self.lids[name], self.lids["node001"], capabilities
        )
        info[32:35], info[60] = (0x01, 0x22, 0x80 * (name in self.mkeys)), 0x08
        if cable := self.topology.devices[name].cables.get(port):
            (lanes, active), (most_lanes, best) = (
                _mode(each) for each in (cable[2], self.best.get(name, self.topology.rate))
            )
            basic, extended, second = (max(2 * each - 1, 0) for each in best)
            info[29:34] = most_lanes | 1, most_lanes | 1, lanes, basic << 4 | 4, 0x52
            info[35:37] = active[0] << 4 | basic, 0x50
            info[56], info[62], info[63] = (
                active[2] << 5 | best[2] << 3 | second & 2,
                active[1] << 4 | extended,
                extended,
            )
        return bytes(info)

    def _routed(self, name, service, attribute, port):
        if service == 0x01:
            return bytes(20) + bytes((self.managers[name],)) if name in self.managers else None
        if service == MELLANOX and name in self.firmware:
            return struct.pack(">32x3I", *self.firmware[name])
        if service != PERFORMANCE:
            return None
        if attribute == 0x01:
            return struct.pack(">4xI", 2 << 5)
        return struct.pack(">72xQ", self.wide_counts.get((name, port), 0)) if attribute == 0x1D else b""


def _mode(rate):
    lanes, speed = rate.split("x")
    return _WIDTHS[int(lanes)], _SPEEDS[speed]
