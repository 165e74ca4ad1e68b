"""check against bare Python, scan against clush, and a saved scan of 10,000 nodes against one of 1,000."""

import shlex
import subprocess
import sys
import tempfile
from itertools import chain
from pathlib import Path

from bench.timing import BARE_PYTHON, IBDOCTOR, against_target, compare
from ibdoctor.capture.collector import script
from ibdoctor.capture.scans import held, write_scan
from tests.lab.nodes import Cluster, Node
from tests.lab.sshd import sshd
from tests.live.support import DOWN, copies, text_of

HOSTS = 100
PORTS = 4
BOOT_LOG = """\
[    5.1] mlx5_core 0000:11:00.0: firmware version: 20.39.1002
[    5.2] mlx5_core 0000:11:00.0: 252.048 Gb/s available PCIe bandwidth (16.0 GT/s PCIe x16 link)
[    5.3] mlx5_core 0000:11:00.0: Port module event: module 0, Cable plugged
[   15.4] IPv6: ADDRCONF(NETDEV_CHANGE): ib0: link becomes ready"""


def check(folder):
    node = Node(folder / "node", adapters=8).daemon().write("var/log", dmesg=BOOT_LOG)
    commands = {
        "python -c pass": BARE_PYTHON,
        "ibdoctor check": [IBDOCTOR, "check", "--root", node.root],
        "ibdoctor check --for nhc": [IBDOCTOR, "check", "--root", node.root, "--for", "nhc"],
    }
    timings = compare("check, on a fake node with eight ports and a kernel log", commands, rounds=21)
    against_target(timings, "ibdoctor check", at_most=12)


def live_scan(folder):
    cluster, nodes = Cluster(folder / "cluster"), f"n[1-{HOSTS}]"
    for node in cluster.add(*(f"n{n + 1}" for n in range(HOSTS)), adapters=PORTS):
        node.daemon()
    (folder / "collector").write_text(script(peers=list(cluster.nodes)[::13]))
    with sshd(cluster) as config:
        clush = shlex.join([str(Path(sys.executable).with_name("clush")), "-o", f"-F {config}", "-w", nodes, "sh -s"])
        commands = {
            "clush, the same script": f"{clush} < {folder}/collector",
            "ibdoctor scan": [IBDOCTOR, "scan", "-w", nodes, f"--ssh-options=-F {config}"],
        }
        timings = compare(f"{HOSTS} hosts over ssh on loopback, {PORTS} ports each", commands)
    against_target(timings, "ibdoctor scan", at_most=1.2)


def saved_scans(folder):
    commands = {}
    for count in (1_000, 10_000):
        odd = count // 100
        nodes = chain(
            copies(f"n[1-{odd}]", DOWN, "mlx5_1", adapters=PORTS),
            copies(f"n[{odd + 1}-{2 * odd}]", {"20.39.1002": "20.31.1014"}, adapters=PORTS),
            copies(f"n[{2 * odd + 1}-{count}]", adapters=PORTS),
        )
        with (folder / f"{count}.tgz").open("wb") as stream:
            write_scan(stream, [held(node.name, text_of(node).encode()) for node in nodes])
        commands[f"{count:,} nodes"] = [IBDOCTOR, "diagnose", folder / f"{count}.tgz"]
    timings = compare(f"diagnose a saved scan, {PORTS} ports a node, 2% of nodes faulty", commands, rounds=2)
    against_target(timings, "10,000 nodes", at_most=12)
    print(f"  {timings['10,000 nodes'].megabytes:,.0f} MB (target: under 2,000)")
    answer = subprocess.run(commands["10,000 nodes"], capture_output=True, text=True).stdout
    print(f"  the answer has {len(answer.splitlines())} lines (target: one screen)")
    scan = folder / "1000.tgz"
    commands = {"diagnose": commands["1,000 nodes"], "diff with another scan": [IBDOCTOR, "diff", scan, scan]}
    compare("diff, on saved scans of 1,000 nodes", commands)


def run():
    with tempfile.TemporaryDirectory() as folder:
        for measure in (check, live_scan, saved_scans):
            measure(Path(folder))


if __name__ == "__main__":
    run()
