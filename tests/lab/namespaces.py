"""Hosts in network namespaces, each with its own sshd, hosts file and firewall.

All of them, and the head node that commands run on, live inside namespaces that end with the lab.
"""

import os
import subprocess
from contextlib import contextmanager

from tests.lab.debian import unavailable, unpack

PACKAGES = ("openssh-server", "openssh-client", "nftables", "iputils-ping", "iproute2", "procps")
IPOIB_MTU = 2044

# ib0 is a veth pair on a bridge of its own, which sysfs says is InfiniBand.
_START = r"""
set -e
mount -t tmpfs -o mode=755 run /run; mkdir /run/sshd
mount --bind passwd /etc/passwd; mount --bind hosts /etc/hosts; mount --bind nsswitch.conf /etc/nsswitch.conf
ip link set lo up
for net in eth ib; do ip link add name $net type bridge; ip link set $net up; done
ip addr add 10.1.0.254/24 dev eth
number=0
for node in "$@"; do
    number=$((number + 1))
    ip netns add $node
    for net in eth ib; do
        ip link add name $node$net mtu $MTU master $net up type veth peer name ${net}0 mtu $MTU netns $node
    done
    printf '%s\n' "addr add 10.1.0.$number/24 dev eth0" "addr add 10.2.0.$number/24 dev ib0" \
        "link set lo up" "link set eth0 up" "link set ib0 up" | ip -n $node -batch -
    ip netns exec $node unshare --uts sh -ec "echo $node >/proc/sys/kernel/hostname; mount --bind hosts.$node /etc/hosts
        mount --bind type /sys/class/net/ib0/type; exec $(command -v sshd) -f $PWD/sshd_config -E $PWD/sshd.log"
done
for node in "$@"; do until ip netns exec $node ss -ltn | grep -q ':22 '; do sleep 0.1; done; done
echo ready
while read -r _; do :; done
"""


class Hosts:
    def __init__(self, folder, names, env, pid):
        self.folder, self.names, self.env, self._pid = folder, names, env, pid

    def command(self, *words):
        """The command line that runs these words on the head node."""
        return ["nsenter", f"--target={self._pid}", "--net", "--mount", "--pid", "--wd", *map(str, words)]

    def run(self, *words, env=None):
        return subprocess.run(
            self.command(*words), env=self.env | (env or {}), capture_output=True, text=True, timeout=300, check=False
        )

    def on(self, node, script):
        done = self.run("ip", "netns", "exec", node, "sh", "-ec", script)
        assert done.returncode == 0, done.stderr

    @contextmanager
    def firewall(self, node, hook, rule):
        self.on(
            node,
            f"nft 'add table inet lab; add chain inet lab c {{ type filter hook {hook} priority 0; }}; add rule inet lab c {rule}'",
        )
        try:
            yield
        finally:
            self.on(node, "nft delete table inet lab")

    @contextmanager
    def hosts_file(self, node, change):
        path = self.folder / f"hosts.{node}"
        before = path.read_text()
        path.write_text(change(before))
        try:
            yield
        finally:
            path.write_text(before)


@contextmanager
def hosts(folder, count, settings=None):
    """`settings` are environment variables for the head node and every login; paths among them are put first."""
    if os.geteuid() != 0:
        unavailable("network namespaces with an sshd need root")
    programs = unpack(*PACKAGES)
    shared = {name: programs.env[name] for name in ("PATH", "LD_LIBRARY_PATH")}
    shared |= {name: f"{value}:{shared[name]}" if name in shared else value for name, value in (settings or {}).items()}
    env = {"HOME": str(folder), "MTU": str(IPOIB_MTU), **shared}
    names = [f"n{number:02}" for number in range(1, count + 1)]
    _write_files(folder, names, shared, env)
    command = [
        "unshare",
        "--net",
        "--mount",
        "--pid",
        "--fork",
        "--kill-child",
        "--mount-proc",
        "sh",
        "-c",
        _START,
        "lab",
        *names,
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, env=env, text=True, **pipes) as lab:
        try:
            if (said := lab.stdout.readline()) != "ready\n":
                unavailable(f"cannot make the namespaces: {said}")
            yield Hosts(folder, names, env, child_of(lab))
        finally:
            lab.kill()


def child_of(process):
    """unshare and nsenter fork, and pass no signal on."""
    return int(
        subprocess.run(
            ["ps", "-o", "pid=", "--ppid", str(process.pid)], env=unpack(*PACKAGES).env, capture_output=True, check=True
        ).stdout
    )


def _write_files(folder, names, shared, env):
    (folder / ".ssh").mkdir()
    for key in ("host_key", ".ssh/id_ed25519"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], env=env, check=True)
    table = "127.0.0.1 localhost\n" + "".join(f"10.1.0.{number} {name}\n" for number, name in enumerate(names, 1))
    files = {
        "passwd": f"root:*:0:0::{folder}:/bin/sh\nsshd:*:999:65534::/run/sshd:/bin/false\nalice:*:2001:2001::/:/bin/sh\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
        "type": "32\n",
        ".ssh/known_hosts": f"* {(folder / 'host_key.pub').read_text()}",
        ".ssh/config": "KexAlgorithms curve25519-sha256\n",
        "sshd_config": (
            f"HostKey {folder}/host_key\nAuthorizedKeysFile .ssh/id_ed25519.pub\nPidFile none\nStrictModes no\nUsePAM no\n"
            f"PasswordAuthentication no\nSetEnv {' '.join(f'{name}={value}' for name, value in shared.items())}\n"
        ),
    }
    for name, text in (files | {f"hosts{suffix}": table for suffix in ("", *(f".{each}" for each in names))}).items():
        (folder / name).write_text(text)
