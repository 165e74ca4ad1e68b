"""A private sshd on loopback addresses. Each address logs in to the fake node of that name."""

import getpass
import os
import shlex
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.lab.debian import unavailable, unpack

# sshd takes this many ListenAddress lines.
_ADDRESSES_OF_A_SERVER = 16


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


@contextmanager
def running(command, **options):
    process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def sshd(cluster, gateways=()):
    """Yields an ssh configuration file that knows the cluster's nodes, and the gateways, by name."""
    tools, folder, port = unpack("openssh-server", "openssh-client"), cluster.folder / ".ssh", free_port()
    folder.mkdir()
    for key in ("host", "user"):
        subprocess.run([tools.program("ssh-keygen"), "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    addresses = {name: f"127.0.{1 + n // 250}.{1 + n % 250}" for n, name in enumerate([*cluster.nodes, *gateways])}
    for name, address in addresses.items():
        (folder / address).write_text(name)
    for name in gateways:
        (cluster.folder / name).mkdir()
    (folder / "known").write_text(f"* {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        "".join(f"Host {name}\n HostName {address}\n" for name, address in addresses.items())
        + f"Host *\n HostName 127.0.0.1\n Port {port}\n User {getpass.getuser()}\n IdentityFile {folder}/user\n"
        f" IdentitiesOnly yes\n UserKnownHostsFile {folder}/known\n KexAlgorithms curve25519-sha256\n"
    )
    # The third word of SSH_CONNECTION is the address that was called.
    login = (
        f'set -- $SSH_CONNECTION; exec {shlex.quote(str(cluster.login))} "$(cat {folder}/$3)" "$SSH_ORIGINAL_COMMAND"'
    )
    settings = (
        f"Port {port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nPidFile none\nStrictModes no\n"
        f"UsePAM no\nPasswordAuthentication no\nMaxStartups 200\nSetEnv HOME={folder}\nForceCommand {login}\n"
    )
    listed = list(addresses.values())
    with ExitStack() as servers:
        for start in range(0, len(listed), _ADDRESSES_OF_A_SERVER):
            share = listed[start : start + _ADDRESSES_OF_A_SERVER]
            servers.enter_context(_server(tools, folder / f"sshd{start}", settings, share))
        yield folder / "config"


@contextmanager
def _server(tools, config, settings, addresses):
    config.write_text(settings + "".join(f"ListenAddress {each}\n" for each in addresses))
    log = config.with_suffix(".log")
    log.touch()
    command = [*_as_if_installed(config.parent), tools.program("sshd"), "-D", "-f", config, "-E", log]
    with running(command, env=tools.env) as server:
        wait_until(lambda: server.poll() is not None or log.read_text().count("listening") == len(addresses), "sshd")
        if server.poll() is not None:
            unavailable(f"sshd does not start: {log.read_text()}")
        yield


def _as_if_installed(folder):
    """Run by root, sshd wants a user and a folder of its own. It gets them in a private mount namespace."""
    if os.geteuid():
        return []
    others = [line for line in Path("/etc/passwd").read_text().splitlines() if not line.startswith(("root:", "sshd:"))]
    users = [f"root:*:0:0::{folder}:/bin/sh", "sshd:*:999:65534::/run/sshd:/bin/false", *others]
    (folder / "passwd").write_text("\n".join(users) + "\n")
    setup = f'mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd && mount --bind {folder}/passwd /etc/passwd && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", setup, "sh"]
