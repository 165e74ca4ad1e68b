"""An emulated machine with Debian's kernel and a soft-RoCE device: real sysfs and real verbs."""

import lzma
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.lab.debian import unavailable, unpack
from tests.lab.sshd import free_port, running, wait_until

ADDRESS = "10.0.2.15"
PROGRAMS = ("rdma", "ibv_devinfo", "ib_write_bw", "ib_send_lat", "flock")
MODULES = ("crc32_generic", "e1000", "rdma_rxe", "rdma_ucm", "ib_umad")
_INIT = f"""#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/usr/bin:/bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
for module in /modules/*; do insmod $module; done
hostname guest; ip link set lo up; ip addr add {ADDRESS}/24 dev eth0; ip link set eth0 up
/usr/bin/rdma link add rxe0 type rxe netdev eth0
until grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state; do sleep 0.1; done
chmod 666 /dev/infiniband/*
nc -ll -p 23 -e /bin/serve &
sleep 0.2; echo guest is ready; wait
"""
# A connection's first line is its command, and the rest is that command's input.
_SERVE = '#!/bin/sh\nread -r command\nexec sh -c "$command" 2>&1\n'


@dataclass(frozen=True)
class Guest:
    folder: Path

    @property
    def env(self):
        """An environment in which `ssh ANYTHING COMMAND` runs in the guest. The exit status is not passed on."""
        return {**os.environ, "PATH": f"{self.folder}/bin:{os.environ['PATH']}"}

    @property
    def command(self):
        """A fresh shell on standard input and output."""
        return [str(self.folder / "bin/ssh"), "guest", "sh"]

    def run(self, script):
        return subprocess.run(
            self.command, input=script, capture_output=True, text=True, check=True, timeout=120
        ).stdout


@contextmanager
def guest():
    tools = unpack("qemu-system-x86", "busybox-static", "iproute2", "perftest", "ibverbs-utils", "ibverbs-providers")
    kernel, port = unpack("linux-image-amd64").root, free_port()
    with tempfile.TemporaryDirectory() as name:
        folder, busybox = Path(name), tools.program("busybox")
        _write(
            folder / "bin/ssh",
            f'#!/bin/bash\nexec {shlex.quote(busybox)} nc 127.0.0.1 {port} < <(printf "%s\\n" "${{@: -1}}"; exec cat)\n',
        )
        _build(folder / "root", tools, kernel)
        subprocess.run(f"find . | {busybox} cpio -o -H newc > ../initrd", shell=True, cwd=folder / "root", check=True, capture_output=True)  # fmt: skip
        console, share = folder / "console", tools.root / "usr/share"
        console.touch()
        # KVM can be present and not work, as inside another virtual machine.
        command = [
            tools.program("qemu-system-x86_64"), "-accel", "tcg", "-cpu", "max", "-m", "512", "-nodefaults",
            "-L", share / "qemu", "-L", share / "seabios", "-display", "none", "-no-reboot", "-serial", f"file:{console}",
            "-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:23", "-device", "e1000,netdev=net,romfile=",
            "-kernel", next(kernel.glob("boot/vmlinuz-*")), "-initrd", folder / "initrd",
            "-append", "console=ttyS0 quiet panic=-1 cryptomgr.notests",
        ]  # fmt: skip
        env = {**tools.env, "QEMU_MODULE_DIR": str(next(tools.root.glob("usr/lib/*/qemu"), ""))}
        with running(command, env=env) as qemu:
            wait_until(lambda: qemu.poll() is not None or b"guest is ready" in console.read_bytes(), "the guest", 300)
            if qemu.poll() is not None:
                unavailable(f"the guest does not start: {console.read_text(errors='replace')[-500:]}")
            yield Guest(folder)


def _build(root, tools, kernel):
    for name in ("proc", "sys", "dev", "tmp", "modules"):
        (root / name).mkdir(parents=True)
    _write(root / "init", _INIT)
    _write(root / "bin/serve", _SERVE)
    _write(root / "etc/passwd", "root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/:/bin/sh\n")
    _write(root / "etc/libibverbs.d/rxe.driver", "driver rxe\n")
    shutil.copy(tools.program("busybox"), root / "bin")
    provider = next(tools.root.glob("usr/lib/*/libibverbs/librxe-*.so"))
    _install(provider, root / provider.relative_to(tools.root), root, tools)
    for program in PROGRAMS:
        _install(tools.program(program), root / "usr/bin" / program, root, tools)
    files = {path.name.partition(".")[0].replace("-", "_"): path for path in kernel.rglob("*.ko*")}
    for position, (name, code) in enumerate(_in_loading_order(MODULES, files, {}).items()):
        (root / f"modules/{position:02}-{name}.ko").write_bytes(code)


def _in_loading_order(names, files, loaded):
    for name in names:
        if name in files and name not in loaded:
            code = files[name].read_bytes()
            code = lzma.decompress(code) if files[name].suffix == ".xz" else code
            needed = re.search(rb"\0depends=([^\0]*)", code)[1].decode().replace("-", "_").split(",")
            _in_loading_order(needed, files, loaded)[name] = code
    return loaded


def _install(source, target, root, tools):
    libraries = subprocess.run(["ldd", source], env=tools.env, capture_output=True, text=True, check=True).stdout
    copies = {root / each.removeprefix(str(tools.root))[1:]: each for each in re.findall(r"/\S+", libraries)}
    for copy, original in {**copies, target: source}.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, copy)


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
