"""The scripts that nodes run, and the headers that their output is filed under."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files

from ibdoctor.model.evidence import Value
from ibdoctor.model.probes import PROGRAM

# Past the longest wait within any step.
_PATIENCES_OF_A_STEP = 12


class Step(Value, frozen=True):
    node: str
    header: str
    """Empty for the collector, which frames its own output."""
    script: str
    seconds: int
    runs_here: bool = False
    """It runs on this machine, on the node's behalf."""


class Duet(Value, frozen=True):
    """A server that prints 'ready PORT', and the client to start then."""

    server: Step
    client: Callable[[str, str], Step]
    """Given the port; or given no port, and the last thing that the server said."""


def header(name: str, fields: Mapping[str, object] | None = None) -> str:
    return " ".join((PROGRAM, name, *(f"{key}={value}" for key, value in (fields or {}).items() if value)))


def step(
    node: str,
    title: str,
    library: str,
    call: Sequence[object],
    patience: int,
    variables: Mapping[str, str] | None = None,
    exports: Iterable[tuple[str, str]] = (),
) -> Step:
    """Calls one function of `library`.sh, under a deadline and for only as long as standard input is open."""
    seconds = patience * _PATIENCES_OF_A_STEP + 10
    settings = {"deadline": str(seconds), "patience": str(patience), **(variables or {})}
    work = "\n".join(
        (
            *(f"export {name}={shlex.quote(value)}" for name, value in exports),
            *(f"{name}={shlex.quote(value)}" for name, value in settings.items()),
            source("common.sh"),
            source(f"{library}.sh"),
            f"supervise {shlex.join(map(str, call))}",
        )
    )
    # The braces make the shell read all of the script before the step takes over its input.
    script = f"{{ exec 3<&0; setsid sh -c {shlex.quote(work)} </dev/null 2>&1 & wait $!; exit; }}\n"
    return Step(node, title, script, seconds)


@cache
def source(name: str) -> str:
    return files(__package__).joinpath(name).read_text()
