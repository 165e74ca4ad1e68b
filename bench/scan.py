"""check against bare Python, scan against clush, and a saved scan of 10,000 nodes against one of 1,000."""

import shlex
import sys
import tempfile
from itertools import chain
from pathlib import Path

from bench.timing import BARE_PYTHON, IBDOCTOR, compare
from ibdoctor.capture.collector import script
from ibdoctor.capture.scans import held, write_scan
from tests.lab.nodes import Cluster, Node
from tests.lab.sshd import sshd
from tests.live.support import DOWN, copies, text_of

HOSTS = 100
PORTS = 4


def check(folder):
    node = Node(folder / "node", adapters=8).daemon()
    commands = {
        "python -c pass": BARE_PYTHON,
        "ibdoctor check": [IBDOCTOR, "check", "--root", node.root],
        "ibdoctor check --for nhc": [IBDOCTOR, "check", "--root", node.root, "--for", "nhc"],
    }
    compare("check, on a fake node with eight ports", commands, rounds=15)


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
        compare(f"{HOSTS} hosts over ssh on loopback, {PORTS} ports each", commands)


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
    compare(f"diagnose a saved scan, {PORTS} ports a node, 2% of nodes faulty", commands, rounds=1)


def run():
    with tempfile.TemporaryDirectory() as folder:
        for measure in (check, live_scan, saved_scans):
            measure(Path(folder))


if __name__ == "__main__":
    run()
