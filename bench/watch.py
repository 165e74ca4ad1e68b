"""What watching costs: a node's CPU and memory, a month of history, and a sample of a fabric.

`python -m bench.watch 100000` follows the memory over that many samples, which takes some ten minutes.
"""

import random
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from bench.fabric import ERRORS, put_in_use
from bench.timing import IBDOCTOR, compare
from ibdoctor.history.store import Retention, open_store
from ibdoctor.model.hardware import PhysicalState, PortState
from ibdoctor.model.history import LinkReading, Presence, Sample, Scope, WatchedLink
from ibdoctor.model.rates import Speed
from ibdoctor.model.subjects import Place
from tests.lab.ibsim import Simulator
from tests.lab.nodes import Node
from tests.lab.sshd import free_port
from tests.lab.topologies import three_levels

INTERVAL = 10
DAY = 86400
UP = (Presence.SEEN, PortState.ACTIVE, PhysicalState.LINK_UP, Speed.HDR, 4)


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
    print(f"\nwatch eight ports, every {INTERVAL} s")
    print(f"  {each * 1000:.1f} ms of CPU a sample, at most {share:.2%} of a core (target: under 0.5%)")


def node_memory(watch, node, samples):
    """One port fails throughout, so that there is always something to store and to judge."""
    command = [*watch, "--count", str(samples), "--interval", "0", "--listen", str(free_port())]
    megabytes = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            step = len(megabytes)
            node.port(folder="counters", symbol_error=20 * step % 65000, port_xmit_data=10**9 * step)
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            megabytes += [pages * resource.getpagesize() / 1e6] if pages else []
            time.sleep(0.1)
    marks = ", ".join(f"{megabytes[len(megabytes) * tenth // 10]:.1f}" for tenth in (1, 3, 5, 7, 9))
    print(f"  over {samples:,} samples, serving metrics: {marks} MB (target: flat, and under 60)")


@contextmanager
def hasty_store(path):
    with open_store(path, Retention()) as store:
        store.connection.executescript(
            "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA locking_mode = EXCLUSIVE"
        )
        yield store


def write_node(path, days):
    """Eight busy ports. One fails ever faster in the last quarter of the time, and one drops once a day."""
    links = [WatchedLink(f"{n} mlx5_{n}/1", (Place("n1", f"mlx5_{n}", 1),), (n,)) for n in range(8)]
    start = time.time() - days * DAY
    with hasty_store(path) as store:
        for age in range(0, days * DAY, INTERVAL):
            errors, readings = round(max(0, 4 * age / (days * DAY) - 3) ** 3 * 1000 * days), []
            for n, link in enumerate(links):
                counts = (errors * (n == 0), 0, 0, 0, 0, age // DAY * (n == 1), 0, age, age * 10**9, age * 10**9)
                readings.append((link, LinkReading(start + age, *UP, (counts,), (False,), 1)))
            sample = Sample(start + age, Scope.NODE, readings)
            store.write(sample, store.rows_for(sample), {})


def write_fabric(path, latest, days):
    """The past of the cables in `latest`: each day, one host in 15 reboots and one cable in 100 counts an error."""
    with open_store(latest, Retention()) as store:
        tails, topology = list(store.tails.values()), store.connection.execute("SELECT * FROM settings").fetchall()
    chance, now, errors, samples = random.Random(1), time.time(), [0] * len(tails), 4 * days
    with hasty_store(path) as store:
        for number in range(samples):
            readings, at = [], now - (samples - number) * DAY / 4
            for index, row in enumerate(tails):
                errors[index] += chance.random() < 1 / 400
                has_rebooted = not row.link.places[1].is_switch and chance.random() < 1 / 60
                near, far = row.reading.counts
                counts = (errors[index], *near[1:]), ((*far[:8], 0, 0) if has_rebooted else far)
                readings.append((row.link, replace(row.reading, time=at, counts=counts)))
            sample = Sample(at, Scope.FABRIC, readings)
            store.write(sample, store.rows_for(sample), dict(topology))


def growth(title, paths):
    commands = {f"{days} days": [IBDOCTOR, "diagnose", path] for days, path in paths.items()}
    short, long = compare(title, commands).values()
    print(f"  ten times the input takes {long.seconds / short.seconds:.1f} times the time (target: at most 12)")
    print(f"  the month takes {paths[30].stat().st_size / 1e6:.0f} MB on disk")


def node_month(folder):
    paths = {days: folder / f"node-{days}.db" for days in (3, 30)}
    for days, path in paths.items():
        write_node(path, days)
    growth(f"diagnose a history of eight ports, sampled every {INTERVAL} s", paths)


def fabric():
    with Simulator(three_levels(pods=6)) as simulator:
        put_in_use(simulator)
        fresh, watch = simulator.folder / "fresh.db", [IBDOCTOR, "watch", "--fabric", "--interval", "0", "--db"]
        if simulator.run(*watch, fresh, "--count", 2).returncode:
            raise RuntimeError("the watch is wrong, so its time means nothing")
        paths = {days: simulator.folder / f"fabric-{days}.db" for days in (3, 30)}
        for days, path in paths.items():
            write_fabric(path, fresh, days)
        growth("diagnose a history of 1,944 hosts", paths)
        for title, path in (("a new history", fresh), ("a month of history", paths[30])):
            commands = {
                ERRORS: simulator.command(*shlex.split(ERRORS)),
                "watch --fabric --count 1": [*watch, path, "--count", "1"],
                "watch --fabric --count 11": [*watch, path, "--count", "11"],
            }
            options = {"cwd": simulator.folder, "env": simulator.env(), "stderr": subprocess.DEVNULL}
            timings = compare(f"1,944 hosts, {title}", commands, **options)
            rival, one, eleven = (each.seconds for each in timings.values())
            sample = (eleven - one) / 10
            print(f"  a sample is {rival / sample:.1f} times as fast as ibqueryerrors (target: at least 2)")
            print(f"  a whole run from cron is {rival / one:.1f} times as fast")


def run(samples=4000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        node = Node(folder / "n1", adapters=8)
        watch = [IBDOCTOR, "watch", "--root", node.root, "--db", folder / "node.db"]
        node_cpu(watch)
        node_memory(watch, node, samples)
        node_month(folder)
    fabric()


if __name__ == "__main__":
    run(*map(int, sys.argv[1:]))
