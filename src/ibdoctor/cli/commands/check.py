"""Check this node now: quick enough for a health check or a prolog.

examples:
  ibdoctor check
  ibdoctor check --root /host       from a container that mounts the host's files there
  ibdoctor check --for nagios

--for prints one line, and exits as that caller expects:
  slurm, nhc  1 take the node out of service; 0 in every other case, our own failures included
  nagios      0 OK, 1 warning, 2 critical, 3 unknown
  npd         0 OK, 1 problem, 2 unknown
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from ibdoctor.cli import output
from ibdoctor.cli.callers import STATUSES, Outcome, answer, answer_with
from ibdoctor.cli.numbers import positive
from ibdoctor.cli.reporting import add_report_options, report, site_of
from ibdoctor.model.errors import InputError
from ibdoctor.workflows.check import check


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--root", metavar="DIR", help="read the files below this folder, and nothing of this machine")
    parser.add_argument("--for", dest="caller", choices=STATUSES, help="answer as this health checker expects")
    parser.add_argument("--timeout", metavar="S", type=positive, help="give up after this long (default: 25)")
    add_report_options(parser)
    _remap_usage_errors(parser)


def run(arguments: Namespace) -> int:
    try:
        diagnosis = check(root=arguments.root, site=site_of(arguments), seconds=arguments.timeout)
        if not arguments.caller:
            return report(diagnosis, arguments)
        line, status = answer(arguments.caller, diagnosis)
        if arguments.output:
            report(diagnosis, arguments)
    except Exception as error:  # Our own failure must not look like the node's.
        if not arguments.caller:
            raise
        reason = str(error) if isinstance(error, InputError) else repr(error)
        line, status = answer_with(arguments.caller, Outcome.UNKNOWN, f"ibdoctor failed: {reason}")
    _tell(line)
    return status


def _tell(line: str) -> None:
    """The status is the answer, even where the caller's log is full or closed."""
    try:
        output.write(line + "\n")
    except OSError:
        output.discard()


def _remap_usage_errors(parser: ArgumentParser) -> None:
    """argparse exits with 2, which would drain a node under Slurm and is 'critical' to Nagios."""
    parse = parser.parse_known_args

    def parse_for_a_caller(words: Sequence[str], namespace: Any) -> Any:
        spelled = f" {' '.join(words)} ".replace(" --for=", " --for ")
        caller = next((name for name in STATUSES if f" --for {name} " in spelled), None)
        try:
            arguments, unknown = parse(words, namespace)
            if unknown:
                parser.error(f"unrecognized arguments: {' '.join(unknown)}")
        except SystemExit as stop:
            if not caller or not stop.code:
                raise
            line, status = answer_with(caller, Outcome.UNKNOWN, "ibdoctor failed: bad usage")
            _tell(line)
            raise SystemExit(status) from None
        return arguments, unknown

    parser.parse_known_args = parse_for_a_caller  # type: ignore[method-assign, assignment]
