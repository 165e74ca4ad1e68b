"""`make demo-fabric`: breaks a simulated fabric, and lets ibdoctor find out how."""

import subprocess
import sys

from tests.lab.ibsim import Simulator
from tests.lab.topologies import two_levels
from tests.support import IBDOCTOR

DAMAGE = (
    'Unlink "leaf02"[10]',
    'Error "node042"[1] 100',
    'PerformanceSet "leaf01"[5] PortCounters.SymbolErrorCounter=65535',
)


def show(simulator, story, command, expected_status):
    print(f"\n# {story}\n$ ibdoctor {command}", flush=True)
    result = subprocess.run([IBDOCTOR, *command.split()], cwd=simulator.folder, env=simulator.env(), check=False)
    if result.returncode != expected_status:
        sys.exit(f"the exit status should have been {expected_status}, and was {result.returncode}")


def main():
    topology = two_levels(leaves=6, hosts_per_leaf=8, spines=2, cables_per_spine=2)
    with Simulator(topology) as simulator:
        simulator.opensm()
        show(simulator, "48 hosts and 8 switches on ibsim, all sound.", "scan --fabric --save before.tgz", 0)
        before = (simulator.folder / "before.tgz").read_bytes()
    cables = sorted(map(sorted, topology.cables()))
    plan = ["Device,Port,Peer,Peer port", *("{},{},{},{}".format(*one, *other) for one, other in cables)]

    topology.set_rate("leaf04", 9, "1xEDR")
    topology.swap(("node003", 1), ("node019", 1))
    with Simulator(topology) as simulator:
        simulator.opensm()
        simulator.console(*DAMAGE)
        (simulator.folder / "before.tgz").write_bytes(before)
        (simulator.folder / "cabling.csv").write_text("\n".join(plan))
        story = "An uplink is out and another has one lane, a host hangs, a cable has errors and two are swapped."
        show(simulator, story, "scan --fabric --plan cabling.csv --save after.tgz", 1)
        show(simulator, "What changed?", "diff before.tgz after.tgz", 1)


if __name__ == "__main__":
    main()
