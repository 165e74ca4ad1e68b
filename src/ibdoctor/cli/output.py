"""Writes to the terminal, a pipe or a file."""

import os
import sys
from collections.abc import Iterable

from ibdoctor.model.errors import InputError
from ibdoctor.reports.wording import printable

_WIDEST = 110
_WIDTH_IN_A_PIPE = 100


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def width() -> int:
    return (
        min(_WIDEST, os.get_terminal_size(sys.stdout.fileno()).columns or _WIDTH_IN_A_PIPE)
        if sys.stdout.isatty()
        else _WIDTH_IN_A_PIPE
    )


def write(text: str, path: str | None = None) -> None:
    if path in (None, "-"):
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    else:
        from ibdoctor.workflows.saving import save_text

        save_text(str(path), text)


def warn(message: str) -> None:
    print(f"ibdoctor: {printable(message)}", file=sys.stderr)


def discard() -> None:
    """After a failed write, or the interpreter would try it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def refuse_to_replace(target: str | None, others: Iterable[str | None]) -> None:
    if target and target != "-" and not target.startswith("/dev/"):
        for each in filter(None, others):
            if os.path.realpath(each) == os.path.realpath(target):
                raise InputError(f"writing {target} would replace the original; give -o another file")
