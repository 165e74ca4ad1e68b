"""scan --fabric against infiniband-diags on the simulator, and a fabric of 10,000 hosts read as text. Needs cc."""

import json
import shlex
import subprocess
import tempfile
from pathlib import Path

from bench.timing import IBDOCTOR, compare
from tests.lab.ibsim import Simulator
from tests.lab.topologies import three_levels

SCAN, ERRORS = "ibdoctor scan --fabric", "ibqueryerrors --skip-sl"
TOOLS = ("ibnetdiscover", "iblinkinfo", ERRORS)
SILENT_HOSTS = ("node100", "node500", "node900", "node1300", "node1700")


def put_in_use(simulator):
    """Once a switch has counted a wait, ibqueryerrors reads each of its ports."""
    simulator.opensm()
    switches = (name for name, device in simulator.topology.devices.items() if device.is_switch)
    simulator.console(*(f'PerformanceSet "{name}"[1] PortCounters.PortXmitWait=1000' for name in switches))
    report = json.loads(simulator.run(IBDOCTOR, "scan", "--fabric", "--format", "json").stdout)
    if report["verdict"] != "healthy" or report["inventory"]["links"] != len(simulator.topology.cables()):
        raise RuntimeError(f"the sweep is wrong, so its time means nothing: {report}")


def race(title, simulator, tools, rounds, **env):
    commands = {SCAN: [IBDOCTOR, "scan", "--fabric"], **{tool: simulator.command(*shlex.split(tool)) for tool in tools}}
    options = {"cwd": simulator.folder, "env": simulator.env() | env, "stderr": subprocess.DEVNULL}
    return compare(title, commands, rounds, **options)


def times_as_fast(timings, tools, target):
    ratio = sum(timings[tool].seconds for tool in tools) / timings[SCAN].seconds
    rival = "the three tools" if tools == TOOLS else tools[0]
    print(f"  {ratio:.1f} times as fast as {rival} (target: at least {target})")


def with_latency(simulator):
    shim = simulator.folder / "latency.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", shim, Path(__file__).with_name("latency.c")], check=True)
    return {"LD_PRELOAD": f"{shim} {simulator.preload}", "LATENCY_MICROSECONDS": "200"}


def medium_fabric():
    with Simulator(three_levels(pods=6)) as simulator:
        put_in_use(simulator)
        times_as_fast(race("1,944 hosts, bare simulator", simulator, TOOLS, 3), TOOLS, 3)
        delays = with_latency(simulator)
        healthy = race("1,944 hosts, 200 microseconds of latency", simulator, TOOLS, 1, **delays)
        times_as_fast(healthy, (ERRORS,), 3)
        times_as_fast(healthy, TOOLS, 6)
        simulator.console(*(f'Error "{host}"[1] 100' for host in SILENT_HOSTS))
        silent = race("the same, with five silent hosts and real time-outs", simulator, (), 1, **delays)
        print(f"  they add {silent[SCAN].seconds - healthy[SCAN].seconds:.1f} s (target: at most 2)")


def large_fabric():
    with Simulator(three_levels(pods=31)) as simulator:
        put_in_use(simulator)
        timings = race("10,044 hosts, bare simulator", simulator, (ERRORS,), 1)
        times_as_fast(timings, (ERRORS,), 2)
        print(f"  {timings[SCAN].megabytes:.0f} MB (target: under 500)")


def as_text():
    commands, sizes = {}, []
    with tempfile.TemporaryDirectory() as folder:
        for pods in (3, 31):
            path = Path(folder, f"{pods}.txt")
            sizes.append(path.write_text(three_levels(pods).ibnetdiscover()))
            commands[f"{pods * 324:,} hosts"] = [IBDOCTOR, "diagnose", path]
        small, large = compare("diagnose the output of ibnetdiscover", commands).values()
    growth = 10 * (large.seconds / small.seconds) / (sizes[1] / sizes[0])
    print(f"  ten times the input takes {growth:.1f} times the time (target: at most 12)")


def run():
    for measure in (medium_fabric, large_fabric, as_text):
        measure()


if __name__ == "__main__":
    run()
