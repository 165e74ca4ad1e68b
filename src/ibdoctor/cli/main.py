"""Finds the command, runs it, and ends cleanly whatever happens."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ibdoctor import __version__
from ibdoctor.cli import output
from ibdoctor.cli.statuses import Status
from ibdoctor.model.errors import InputError

COMMANDS = tuple(sorted(path.stem for path in (Path(__file__).parent / "commands").glob("[a-z]*.py")))

_EXIT_STATUSES = """\
exit status:
  0  nothing wrong in what was read
  1  a proven or likely fault
  2  bad usage or unreadable input
  3  undecided: only possible causes, nothing recognised, or a node that could not be read
"""


def build_parser(names: Sequence[str] = COMMANDS) -> argparse.ArgumentParser:
    """A command's docstring is its help: one line, then its examples."""
    style = argparse.RawDescriptionHelpFormatter
    description = "Tells why InfiniBand is broken or slow, shows the proof and says what to do."
    parser = argparse.ArgumentParser(
        prog="ibdoctor", description=description, epilog=_EXIT_STATUSES, formatter_class=style
    )
    parser.add_argument("--version", action="version", version=f"ibdoctor {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in names:
        module = import_module(f"ibdoctor.cli.commands.{name}")
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        command = commands.add_parser(name, help=summary, description=summary, epilog=examples, formatter_class=style)
        command.set_defaults(run=module.run)
        module.configure(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if not words and sys.stdin.isatty():
            words = ["diagnose"]
        # Only the command that was asked for is imported.
        arguments = build_parser(words[:1] if words[:1] and words[0] in COMMANDS else COMMANDS).parse_args(
            words or ["diagnose"]
        )
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except BrokenPipeError:
        output.discard()
        return Status.PIPE_CLOSED
    except OSError as error:
        output.discard()
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    except MemoryError:
        return _fail("out of memory")
    return status


def run() -> NoReturn:
    # The model has no cycles, and looking for them costs a third of the time on large inputs.
    gc.set_threshold(200_000, 50, 50)
    _open_closed_streams()
    status = main()
    # Or the interpreter would look through every object once more as it exits.
    gc.freeze()
    sys.exit(status)


def _open_closed_streams() -> None:
    """A daemon may start us with no standard input or output at all."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115


def _fail(message: str) -> int:
    output.warn(message)
    return Status.BAD_INPUT
