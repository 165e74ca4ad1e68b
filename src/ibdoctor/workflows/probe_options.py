"""What a probe is asked to do, and whether that makes sense."""

import os
import shlex
import shutil
from collections.abc import Iterable

from ibdoctor.capture.probes.mpi import LAUNCHERS
from ibdoctor.capture.remote import Connection, is_plain_name
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Value
from ibdoctor.model.nodesets import expand, fold
from ibdoctor.model.probes import ProbeTest

LONGEST_TIMEOUT = 3600


class ProbeOptions(Value, frozen=True, kw_only=True):
    """docs/probe.md describes each, under the name of its command-line option."""

    tests: tuple[ProbeTest, ...] = ()
    """With none, the tests that put no load on a link."""
    via: str = "ssh"
    scans: tuple[str, ...] = ()
    max_pairs: int = 32
    timeout: int = 5
    force: bool = False
    launcher: str = ""
    shared_dir: str = ""
    connection: Connection = Connection()

    @property
    def chosen(self) -> list[ProbeTest]:
        return [test for test in ProbeTest if (test in self.tests if self.tests else not test.loads_links)]

    @property
    def mpi_launcher(self) -> str:
        return self.launcher or LAUNCHERS[self.via]


def checked(nodes: Iterable[str], options: ProbeOptions) -> list[str]:
    """The nodes, each once. Raises InputError before anything has run."""
    names = list(dict.fromkeys(nodes))
    if odd := next((name for name in names if not is_plain_name(name)), None):
        raise InputError(f"{odd!r} is not a host name")
    if len(names) < 2:
        raise InputError("a probe needs at least two nodes, and three to name a culprit; give them with -w")
    if not all(isinstance(test, ProbeTest) for test in options.tests):
        raise InputError("each test must be a ProbeTest, such as ProbeTest.BANDWIDTH")
    if options.via not in LAUNCHERS:
        raise InputError(f"{options.via!r} is no way to reach nodes; choose from {', '.join(LAUNCHERS)}")
    if options.max_pairs < 1 or not 1 <= options.timeout <= LONGEST_TIMEOUT:
        raise InputError(f"--max-pairs must be at least 1, and --timeout from 1 to {LONGEST_TIMEOUT} seconds")
    _check_launcher(options.mpi_launcher)
    if options.via == "srun":
        _check_allocation(names)
    return names


def allocated_nodes() -> list[str]:
    return expand(os.environ.get("SLURM_JOB_NODELIST", ""), groups=False)


def _check_launcher(launcher: str) -> None:
    try:
        shlex.split(launcher)
    except ValueError as error:
        raise InputError(f"--launcher is not a command: {error}") from error
    if "{hosts}" not in launcher:
        raise InputError("--launcher needs {hosts}, or the job could run on nodes that were not asked for")


def _check_allocation(nodes: list[str]) -> None:
    allocated = set(allocated_nodes())
    if not allocated or not shutil.which("srun"):
        raise InputError("--via srun works only inside a Slurm allocation; start one with salloc or sbatch")
    if outside := [node for node in nodes if node not in allocated]:
        raise InputError(f"this allocation does not have {fold(outside)}; --via ssh reaches other nodes")
