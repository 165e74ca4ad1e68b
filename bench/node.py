"""The node readers and checks should take ten times as long for ten times the hosts."""

import tempfile
from pathlib import Path

from bench.timing import IBDOCTOR, compare

_HOST = """\
cn{n}: CA 'mlx5_0'
cn{n}: \tCA type: MT4123
cn{n}: \tNode GUID: {guid:#018x}
cn{n}: \tPort 1:
cn{n}: \t\tState: Active
cn{n}: \t\tPhysical state: LinkUp
cn{n}: \t\tRate: 200
cn{n}: \t\tBase lid: {n}
cn{n}: \t\tSM lid: 1
cn{n}: \t\tPort GUID: {guid:#018x}
"""


def run():
    with tempfile.TemporaryDirectory() as folder:
        commands = {}
        for hosts in (1_000, 10_000):
            path = Path(folder, f"{hosts}.txt")
            path.write_text("".join(_HOST.format(n=n, guid=0x0C42A10300000000 + 16 * n) for n in range(1, hosts + 1)))
            commands[f"ibstat of {hosts:,} hosts"] = [IBDOCTOR, "diagnose", str(path)]
        compare("Diagnosing healthy hosts", commands, rounds=1)


if __name__ == "__main__":
    run()
