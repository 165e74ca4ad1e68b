"""Fake nodes: a folder with the kernel's files, and stub programs that print what a real one would."""

import os
import shlex
import zlib
from dataclasses import dataclass
from pathlib import Path

ERROR_COUNTERS = [
    "symbol_error", "link_error_recovery", "link_downed", "port_rcv_errors", "port_rcv_remote_physical_errors",
    "port_rcv_switch_relay_errors", "port_xmit_discards", "port_xmit_constraint_errors", "port_rcv_constraint_errors",
    "local_link_integrity_errors", "excessive_buffer_overrun_errors", "VL15_dropped", "port_xmit_wait",
]  # fmt: skip
TRAFFIC_COUNTERS = [
    "port_xmit_data", "port_rcv_data", "port_xmit_packets", "port_rcv_packets",
    "unicast_rcv_packets", "unicast_xmit_packets", "multicast_rcv_packets", "multicast_xmit_packets",
]  # fmt: skip
DOWN = {"state": "1: DOWN", "phys_state": "2: Polling", "rate": "10 Gb/sec (4X SDR)", "lid": "0xffff", "sm_lid": "0x0"}
NO_MANAGER = {"state": "2: INIT", "lid": "0xffff", "sm_lid": "0x0"}
MODULES = ("ib_core", "ib_uverbs", "ib_umad", "ib_ipoib", "ib_cm", "rdma_cm", "rdma_ucm")
SYSTEM_PROGRAMS = "dmesg ip lspci ibv_devinfo mlxlink mstlink saquery ofed_info rpm dpkg ompi_info ucx_info firewall-cmd iptables getent"


@dataclass(frozen=True)
class Card:
    prefix: str
    modules: tuple[str, ...]
    vendor: int
    part: int
    board: str
    firmware: str
    rate: str
    pcie: tuple[str, int]


MLX5 = ("mlx5_core", "mlx5_ib")
CONNECTX3 = Card("mlx4_", ("mlx4_core", "mlx4_ib"), 0x15B3, 4099, "MT_1090120019", "2.42.5000", "56 Gb/sec (4X FDR)", ("8.0 GT/s PCIe", 8))  # fmt: skip
CONNECTX4 = Card("mlx5_", MLX5, 0x15B3, 4115, "MT_2180110032", "12.28.2006", "100 Gb/sec (4X EDR)", ("8.0 GT/s PCIe", 16))  # fmt: skip
CONNECTX6 = Card("mlx5_", MLX5, 0x15B3, 4123, "MT_0000000223", "20.39.1002", "200 Gb/sec (4X HDR)", ("16.0 GT/s PCIe", 16))  # fmt: skip
QLOGIC = Card("qib", ("ib_qib",), 0x1077, 0x7322, "InfiniPath_QLE7340", "", "40 Gb/sec (4X QDR)", ("5.0 GT/s PCIe", 8))


def _groups(number, count):
    digits = f"{number:0{4 * count}x}"
    return ":".join(digits[start : start + 4] for start in range(0, len(digits), 4))


class Node:
    """A healthy node, which a test then breaks with `port`, `write` and `program`."""

    def __init__(self, root, name=None, card=CONNECTX6, adapters=1, kernel="5.14.0-427.el9.x86_64"):
        self.root, self.card = Path(root), card
        self.name = name or self.root.name
        self.device = f"{card.prefix}0"
        self.write("proc/sys/kernel", hostname=self.name, osrelease=kernel)
        modules = "\n".join(f"{module} 16384 0 - Live 0x0000000000000000" for module in (*card.modules, *MODULES))
        self.write("proc", uptime="86400.00 1000.00", modules=modules)
        (self.root / "sys/class/infiniband").mkdir(parents=True)
        for index in range(adapters):
            self._add_adapter(index)

    def write(self, folder, **files):
        path = self.root / folder
        path.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (path / name).write_text(f"{content}\n")
        return self

    def adapter(self, index=0, **files):
        return self.write(f"sys/class/infiniband/{self.card.prefix}{index}", **files)

    def port(self, index=0, number=1, folder="", **files):
        return self.write(f"sys/class/infiniband/{self.card.prefix}{index}/ports/{number}/{folder}", **files)

    def unplug(self, index=0):
        self.port(index, **DOWN)
        return self.interface(carrier=0, operstate="down") if index == 0 else self

    def interface(self, name="ib0", **files):
        return self.write(f"sys/class/net/{name}", **files)

    def pci(self, index=0, **files):
        return self.write(self._function(index), **files)

    def daemon(self, name="slurmd", memlock="unlimited"):
        limits = f"Max locked memory         {memlock}            {memlock}            bytes"
        return self.write("proc/812", comm=name, limits=limits)

    def program(self, name, output="", status=0, script=None):
        body = script or f"printf '%s\\n' {shlex.quote(output)}; exit {status}"
        self.write("bin", **{name: f"#!/bin/sh\n{body}"})
        (self.root / "bin" / name).chmod(0o755)
        return self

    def guid(self, index=0):
        return 0x0C42A1 << 40 | zlib.crc32(self.name.encode()) << 8 | 4 * index

    def _function(self, index):
        return f"sys/devices/pci0000:{0x10 * index + 0x10:02x}/0000:{0x10 * index + 0x10:02x}:01.0/0000:{0x10 * index + 0x11:02x}:00.0"

    def _link(self, path, target):
        link = self.root / path
        link.parent.mkdir(parents=True, exist_ok=True)
        (self.root / target).mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(self.root / target, link.parent))

    def _add_adapter(self, index):
        card, function, guid = self.card, Path(self._function(index)), self.guid(index)
        name, (speed, lanes) = f"{card.prefix}{index}", card.pcie
        link = {f"{which}_link_{what}": value for which in ("current", "max") for what, value in (("speed", speed), ("width", lanes))}  # fmt: skip
        self.write(function.parent, **link, **{"class": "0x060400"})
        self.pci(index, vendor=hex(card.vendor), device=hex(card.part), **link, **{"class": "0x020700"})
        self._link(f"sys/bus/pci/devices/{function.name}", function)
        self._link(function / "driver", f"sys/bus/pci/drivers/{card.modules[0]}")
        self._link(f"sys/class/infiniband/{name}", function / "infiniband" / name)
        self._link(function / "infiniband" / name / "device", function)
        self.adapter(index, node_guid=_groups(guid, 4), sys_image_guid=_groups(guid, 4), board_id=card.board)
        self.adapter(index, fw_ver=card.firmware, hca_type=f"MT{card.part}")
        self.port(index, state="4: ACTIVE", phys_state="5: LinkUp", rate=card.rate, link_layer="InfiniBand")
        self.port(index, lid=hex(2 + (guid >> 2) % 48000), sm_lid="0x1", cap_mask="0xa651e848")
        self.port(index, folder="gids", **{"0": _groups(0xFE80 << 112 | guid, 8)})
        self.port(index, folder="pkeys", **{"0": "0xffff", "1": "0x0000"})
        self.port(index, folder="counters", **dict.fromkeys(ERROR_COUNTERS, 0), **dict.fromkeys(TRAFFIC_COUNTERS, 5000))
        if index == 0:
            address = (0x00001049 << 128 | 0xFE80 << 112 | guid).to_bytes(20).hex(":")
            self.interface(address=address, flags="0x1003", operstate="up", carrier=1, mtu=2044, mode="datagram", pkey="0xffff")  # fmt: skip


class Cluster:
    """Nodes in one folder, and the login that lands on each of them."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.nodes = {}
        absent = self.folder / "absent"
        absent.mkdir(parents=True)
        # The machine that runs the tests may have these, and they would speak of it.
        (absent / "silence").write_text("#!/bin/sh\nexit 127\n")
        (absent / "silence").chmod(0o755)
        for program in SYSTEM_PROGRAMS.split():
            (absent / program).symlink_to("/bin/true" if program in ("dmesg", "mlxlink", "ibv_devinfo") else "silence")
        self.login = self.folder / ".login"
        self.login.write_text(
            "#!/bin/sh\n"
            f"root={shlex.quote(str(self.folder))}/$1\n"
            '[ -d "$root" ] || { echo "ssh: connect to host $1 port 22: No route to host" >&2; exit 255; }\n'
            '[ ! -x "$root/bin/on-login" ] || "$root/bin/on-login"\n'
            'IBDOCTOR_ROOT=$root PATH=$root/bin:$root/../absent:$PATH exec sh -c "$2"\n'
        )
        self.login.chmod(0o755)

    def add(self, *names, **options):
        for name in names:
            self.nodes[name] = Node(self.folder / name, **options)
        return [self.nodes[name] for name in names]

    def __getitem__(self, name):
        return self.nodes[name]

    @property
    def env(self):
        """An environment whose `ssh` logs in to these nodes, with no network."""
        programs = self.folder / "client"
        programs.mkdir(exist_ok=True)
        (programs / "ssh").write_text(f'#!/bin/sh\nshift $(($# - 2))\nexec {shlex.quote(str(self.login))} "$@"\n')
        (programs / "ssh").chmod(0o755)
        return {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"}
