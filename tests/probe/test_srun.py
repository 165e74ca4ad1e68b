"""Inside a real Slurm allocation. The adapters and perftest are stand-ins; the way to the nodes is what is tested."""

import json
import subprocess
import sys

import pytest

from tests.lab.nodes import Node
from tests.lab.slurm import slurm
from tests.support import IBDOCTOR

pytestmark = pytest.mark.lab

# With no address it is the server, and it never ends by itself.
PERFTEST = f"""exec {sys.executable} -c '
import os, signal, socket, sys
if "." in sys.argv[-1]:
    print(" #bytes #iterations t_min t_max t_typical\\n 2 200 1.0 3.0", 40 if os.environ["SLURMD_NODENAME"] == "n2" else 1.1)
else:
    server = socket.create_server(("127.0.0.1", int(sys.argv[-1])))
    signal.pause()' "$@"
"""


def test_the_allocations_nodes_are_probed_through_job_steps_that_all_end(tmp_path):
    node = Node(tmp_path / "node").program("ib_send_lat", script=PERFTEST).program("ps")
    node.program("ip", "1: lo inet 192.0.2.1/24").program("getent", "192.0.2.1 STREAM")
    probe = (
        f"{IBDOCTOR} probe --tests latency --timeout 30 --format json -o {tmp_path}/report; squeue --steps --noheader"
    )
    with slurm("n1", "n2") as cluster:
        env = cluster.env | {"PATH": f"{node.root}/bin:{cluster.env['PATH']}", "IBDOCTOR_ROOT": str(node.root)}
        done = subprocess.run(
            ["salloc", "-N2", "sh", "-c", probe], env=env, capture_output=True, text=True, timeout=300, check=True
        )
    first = json.loads((tmp_path / "report").read_text())["findings"][0]
    assert (first["id"], "from n2 to n1 is high: 40 us" in first["summary"]) == ("link.high-latency", True)
    assert not done.stdout
