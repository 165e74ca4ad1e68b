"""A progress bar on standard error, for work that takes long enough to need one."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import IO, TYPE_CHECKING

from ibdoctor.reports.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from ibdoctor.workflows.diagnose import Watcher

_BYTES_WORTH_A_BAR = 20_000_000


def new_progress() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    return Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )


@contextmanager
def file_progress() -> Iterator["Watcher | None"]:
    with ExitStack() as stack:
        bars = cache(lambda: stack.enter_context(new_progress()))

        def watch(stream: IO[bytes], name: str, size: int) -> IO[bytes]:
            if size < _BYTES_WORTH_A_BAR:
                return stream
            return bars().wrap_file(stream, size, description=printable(name)[-40:])  # type: ignore[arg-type]

        yield watch if sys.stderr.isatty() else None
