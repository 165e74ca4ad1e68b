"""Runs the collector on this node."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from ibdoctor.capture.collector import Depth as Depth
from ibdoctor.capture.collector import script, tidied
from ibdoctor.capture.processes import Child
from ibdoctor.model.documents import Document
from ibdoctor.model.errors import InputError

Root = str | os.PathLike[str] | None

# The short one is inside NHC's watchdog of 30 s.
_SHORT_SECONDS = 25
FULL_SECONDS = 120


def collect(depth: Depth = Depth.FULL, *, root: Root = None, excluded: Sequence[str] = ()) -> Document:
    """Framed text. Under a `root`, nothing comes from this machine's own state."""
    return start(depth, root=root, excluded=excluded)()


def start(
    depth: Depth, *, root: Root = None, excluded: Sequence[str] = (), sudo: bool = False, seconds: float | None = None
) -> Callable[[], Document]:
    """Starts the collector, and returns the function that waits for it."""
    if root is not None and not (os.fspath(root) and Path(root).is_dir()):
        raise InputError(f"the root {os.fspath(root)!r} is not a folder")
    folder = "" if root is None else str(Path(root).absolute())
    child = Child(["/bin/sh"], script(depth, root=folder, excluded=excluded, sudo=sudo))
    patience = seconds or (FULL_SECONDS if depth is Depth.FULL else _SHORT_SECONDS)

    def result() -> Document:
        failure = "the collector failed" if child.wait(patience) else f"no answer in {patience:g} s"
        return Document.of("collector", tidied(bytes(child.output), None, failure))

    return result
