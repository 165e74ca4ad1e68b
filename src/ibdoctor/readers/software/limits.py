"""The locked-memory limit, from a shell, /proc/PID/limits, prlimit, systemd or limits.conf."""

import math
import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import MemlockLimit
from ibdoctor.readers.blocks import Block, Line

_SIZE = r"['\"]?(unlimited|infinity|\d{1,20})\b"
_OF_A_SHELL = re.compile(
    r"(?:max locked memory\s+\(k\w+, -l\)|memorylocked|-l: locked-in-memory size \(k\w+\)"
    rf"|.{{0,80}}?ulimit -l['\"]? (?:is|says|shows|gives|returns|reports):?)\s+{_SIZE}",
    re.IGNORECASE,
)
_OF_A_PROCESS = re.compile(
    rf"(?:(?:/proc/\d+/limits:)?max locked memory\s+|MEMLOCK\s+max locked-in-memory address space\s+|LimitMEMLOCK=)"
    rf"{_SIZE}(?![KMG])",
    re.IGNORECASE,
)
_CONFIGURED = re.compile(rf"(?:\S{{1,200}}:)?\*\s+(?:soft|-)\s+memlock\s+{_SIZE}", re.IGNORECASE)
_ASKS_THE_SHELL = re.compile(r"ulimit -[SH]?l(?! +\w)")
_BARE_SIZE = re.compile(_SIZE + "$")
_DAEMON = re.compile(r"\b(slurmd|slurmstepd|pbs_mom|sge_execd|sbatchd|containerd|dockerd|kubelet|sshd)\b")


def read(block: Block) -> Iterator[MemlockLimit]:
    shell, daemon = _shell_of(block), _DAEMON.search(block.command)
    if _ASKS_THE_SHELL.search(block.command):
        answers = [_limit(size, line, 1024, shell) for line in block.lines if (size := _BARE_SIZE.match(line.body))]
        # Under a launcher every rank answers, and the lowest limit is the one that fails.
        yield from sorted(answers, key=lambda each: each.size.value)[:1] if shell == "job" else answers[:1]
    for line in block.lines:
        if size := _OF_A_SHELL.match(line.body):
            yield _limit(size, line, 1024, shell)
        elif size := _OF_A_PROCESS.match(line.body):
            yield _limit(size, line, 1, daemon[1] if daemon else "job" if shell == "job" else "process")
        elif size := _CONFIGURED.match(line.body):
            yield _limit(size, line, 1024, "limits.conf")


def _shell_of(block: Block) -> str:
    if block.ran("srun", "mpirun", "mpiexec", "docker", "kubectl"):
        return "job"
    return "shell" if block.time is None else "collector"


def _limit(size: re.Match[str], line: Line, unit: int, process: str) -> MemlockLimit:
    amount = int(size[1]) * unit if size[1].isdigit() else math.inf
    # Older versions of systemd print infinity as 2**64 - 1.
    return MemlockLimit(Fact(amount if amount < 2**63 else math.inf, line), process)
