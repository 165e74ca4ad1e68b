"""What watching costs: a node's CPU and memory, a month of history, and a sample of a fabric.

`python -m bench.watch 100000` follows the memory over that many samples, which takes some ten minutes.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.timing import BARE_PYTHON, IBDOCTOR, compare
from ibdoctor.history.store import Retention, open_store
from ibdoctor.model.hardware import PhysicalState, PortState
from ibdoctor.model.history import LinkReading, Presence, Sample, Scope, WatchedLink
from ibdoctor.model.rates import Speed
from ibdoctor.model.subjects import Place
from tests.lab.nodes import Node

INTERVAL = 10
MONTH = 30 * 86400


def cpu_seconds(command):
    """Children included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, capture_output=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def node_cpu(watch):
    """The pause between samples lets the caches go cold, as they do in real use."""
    samples = 40
    one = min(cpu_seconds([*watch, "--count", "1"]) for _ in range(3))
    each = (cpu_seconds([*watch, "--count", str(samples + 1), "--interval", "0.25"]) - one) / samples
    # Every ten minutes the collector runs. A whole start-up is more than that costs.
    share = each / INTERVAL + one / 600
    print(f"\nEight ports, every {INTERVAL} s\n  {each * 1000:.1f} ms of CPU a sample, at most {share:.2%} of a core")


def node_memory(watch, node, samples):
    """One port fails throughout, so that there is always something to store and to judge."""
    command = [*watch, "--count", str(samples), "--interval", "0", "--listen", "127.0.0.1:19799"]
    megabytes = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            node.port(
                folder="counters", symbol_error=20 * len(megabytes) % 65000, port_xmit_data=10**9 * len(megabytes)
            )
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            megabytes += [pages * resource.getpagesize() / 1e6] if pages else []
            time.sleep(0.1)
    marks = ", ".join(f"{megabytes[len(megabytes) * tenth // 10]:.1f}" for tenth in (1, 3, 5, 7, 9))
    print(f"  over {samples:,} samples, serving metrics: {marks} MB")


def write_month(path, node):
    """Eight busy ports. One fails ever faster in the last week, and one drops once a week."""
    links = [
        WatchedLink(f"{node.guid(n):x} mlx5_{n}/1", (Place("n1", f"mlx5_{n}", 1),), (node.guid(n),)) for n in range(8)
    ]
    up = (Presence.SEEN, PortState.ACTIVE, PhysicalState.LINK_UP, Speed.HDR, 4)
    start = time.time() - MONTH
    with open_store(path, Retention()) as store:
        store.connection.executescript(
            "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA locking_mode = EXCLUSIVE"
        )
        for age in range(0, MONTH, INTERVAL):
            errors, drops = round(max(0, age / 86400 - 23) ** 3 * 100), age // (7 * 86400)
            counts = [
                (errors * (n == 0), 0, 0, 0, 0, drops * (n == 1), 0, age, age * 10**9, age * 10**9) for n in range(8)
            ]
            readings = [
                (link, LinkReading(start + age, *up, (it,), (False,), 1))
                for link, it in zip(links, counts, strict=True)
            ]
            sample = Sample(start + age, Scope.NODE, readings)
            store.write(sample, store.rows_for(sample), {})


def month(folder, node):
    path = folder / "month.db"
    write_month(path, node)
    commands = {
        "python -c pass": BARE_PYTHON,
        "diagnose": [IBDOCTOR, "diagnose", path],
        "diagnose --since 2h": [IBDOCTOR, "diagnose", path, "--since", "2h"],
        "watch --count 1": [IBDOCTOR, "watch", "--root", node.root, "--db", path, "--count", "1"],
    }
    compare(f"A month of eight ports: {MONTH // INTERVAL:,} samples in {path.stat().st_size / 1e6:.0f} MB", commands)


def run(samples=4000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        node = Node(folder / "n1", adapters=8)
        watch = [IBDOCTOR, "watch", "--root", node.root, "--db", folder / "node.db"]
        node_cpu(watch)
        month(folder, node)
        node_memory(watch, node, samples)


if __name__ == "__main__":
    run(*map(int, sys.argv[1:]))
