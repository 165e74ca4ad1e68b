"""Times commands side by side. A benchmark is a module with `run()` that calls `compare`."""

import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

IBDOCTOR = str(Path(sys.executable).with_name("ibdoctor"))
BARE_PYTHON = [sys.executable, "-c", "pass"]
_STOPWATCH = [sys.executable, "-I", "-S", Path(__file__).with_name("_stopwatch.py")]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def once(command, **options):
    """The whole process. A string runs in a shell. Statuses 0, 1 and 3 are answers; others are failures."""
    words = ["sh", "-c", command] if isinstance(command, str) else command
    with tempfile.NamedTemporaryFile("r") as figures:
        # Not /dev/null: grep sees that, and stops at its first match.
        with subprocess.Popen([*_STOPWATCH, figures.name, *words], stdout=subprocess.PIPE, **options) as process:
            while process.stdout.read(1 << 20):
                pass
        status, seconds, megabytes = map(float, figures.read().split())
    if status not in (0, 1, 3):
        raise RuntimeError(f"{command} ended with status {status:g}")
    return Timing(seconds, megabytes)


def compare(title, commands, rounds=3, **options):
    """Runs the commands in turn, round after round, and prints each median against the first one's."""
    runs = [{name: once(command, **options) for name, command in commands.items()} for _ in range(rounds)]
    timings = {
        name: Timing(statistics.median(run[name].seconds for run in runs), max(run[name].megabytes for run in runs))
        for name in commands
    }
    base = next(iter(timings.values())).seconds
    print(f"\n{title}")
    for name, each in timings.items():
        print(f"  {name:<44}{each.seconds:9.3f} s{each.seconds / base:8.2f}x{each.megabytes:8.0f} MB", flush=True)
    return timings


def against_target(timings, name, at_most):
    """Prints one of `compare`'s ratios beside its target."""
    base, first = next(iter(timings.items()))
    print(f"  {name} takes {timings[name].seconds / first.seconds:.2f} times {base} (target: at most {at_most})")
