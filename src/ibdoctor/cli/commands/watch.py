"""Keep a history of this node's links or the fabric's, and report error rates, flaps and trends.

examples:
  ibdoctor watch                                      this node, every 10 s, until Ctrl-C
  ibdoctor watch --count 1 --db node.db               one sample, as from cron
  ibdoctor watch --fabric --db fabric.db --listen 9799
  ibdoctor watch --link leaf02:3                      after a repair: pass, fail or too early
  ibdoctor diagnose fabric.db job.log --since 2h      what the links were doing when a job died
"""

import gc
import os
import signal
import socket
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from ibdoctor.cli import output
from ibdoctor.cli.fabric_options import add_fabric_options, fabric_options_of
from ibdoctor.cli.following import Announcer, Listener, metrics_endpoint, write_textfile
from ibdoctor.cli.numbers import positive
from ibdoctor.cli.reporting import add_report_options, report, site_of
from ibdoctor.cli.statuses import Status
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.errors import InputError
from ibdoctor.model.history import SETTLE_SECONDS, UNSAVED, Trial
from ibdoctor.reports.wording import printable
from ibdoctor.workflows.watch import DEFAULT_RETENTION, Retention, watch

_DAY = 86400
_MEGABYTE = 1_000_000


def configure(parser: ArgumentParser) -> None:
    add, days, megabytes = parser.add_argument, DEFAULT_RETENTION.seconds / _DAY, DEFAULT_RETENTION.bytes / _MEGABYTE
    add("--db", metavar="FILE", help="the history (default: in ~/.local/state/ibdoctor; none for --link)")
    add("--interval", metavar="S", type=_seconds, help="seconds between samples (default: 10; a whole fabric: 60)")
    add("--count", metavar="N", type=_count, help="stop after this many samples")
    add("--root", metavar="DIR", help="read sysfs below this folder")
    add("--link", metavar="SWITCH:PORT", default="", help="judge one cable after a repair; DEVICE:PORT with --root")
    add(
        "--settle",
        metavar="S",
        type=_seconds,
        default=SETTLE_SECONDS,
        help="seconds that a link must run clean to count as repaired (default: %(default)s)",
    )
    add("--keep", metavar="DAYS", type=positive, default=days, help="drop older samples (default: %(default)g)")
    add("--max-size", metavar="MB", type=positive, default=megabytes, help="the same by size (default: %(default)g)")
    add("--textfile", metavar="FILE", help="write Prometheus metrics to this file after every sample")
    add("--listen", metavar="[ADDRESS:]PORT", help="serve Prometheus metrics over HTTP (default address: 127.0.0.1)")
    add_fabric_options(parser)
    add_report_options(parser)


def run(arguments: Namespace) -> int:
    output.refuse_to_replace(arguments.output, (arguments.db, arguments.site))
    site, diagnosis = site_of(arguments), None
    fabric = fabric_options_of(arguments)
    if fabric.plan or fabric.resample:
        raise InputError("--plan and --resample are for `ibdoctor scan --fabric`")
    arguments.fabric = fabric.sweep or (bool(arguments.link) and arguments.root is None)
    if arguments.fabric and arguments.root is not None:
        raise InputError("--root is for this node's sysfs; it does not go with --fabric")
    usual_interval = 60 if arguments.fabric and not arguments.link else 10
    rounds = watch(
        arguments.db if arguments.db is not None or arguments.link else _default_database(fabric=arguments.fabric),
        interval=usual_interval if arguments.interval is None else arguments.interval,
        count=arguments.count,
        root=arguments.root,
        fabric=fabric if arguments.fabric else None,
        link=arguments.link,
        settle=arguments.settle,
        retention=Retention(arguments.keep * _DAY, int(arguments.max_size * _MEGABYTE)),
        site=site,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, closing(rounds), suppress(KeyboardInterrupt):
        listeners = _listeners(arguments, stack)
        for number, diagnosis in enumerate(rounds):
            for listener in listeners:
                listener(diagnosis)
            if number + 1 == arguments.count:
                break
            # Left to itself the garbage collector runs so rarely that memory would climb for hours.
            gc.collect()
            if number == 0:
                gc.freeze()
    return Status.INTERRUPTED if diagnosis is None else _finish(diagnosis, arguments)


def _listeners(arguments: Namespace, stack: ExitStack) -> list[Listener]:
    listeners: list[Listener] = [Announcer(findings=arguments.count != 1).announce]
    if arguments.textfile is not None:
        listeners.append(write_textfile(arguments.textfile))
    if arguments.listen is not None:
        listeners.append(stack.enter_context(metrics_endpoint(arguments.listen)))
    return listeners


def _finish(diagnosis: Diagnosis, arguments: Namespace) -> Status:
    trial = next((trial for _, trial in diagnosis.cluster.all(Trial)), None)
    is_read_here = arguments.format == "text" and arguments.output is None
    if trial:
        line = printable(f"{trial.outcome.value.upper()}: {trial.subject.label}: {trial.reason}")
        if arguments.format == "text":
            output.write(f"{line}\n")
        else:
            print(line, file=sys.stderr)
    if is_read_here and not diagnosis.findings and (trial or not diagnosis.cluster.tools):
        return Status.UNDECIDED  # The reason has been given, and a report would add nothing.
    status = report(diagnosis, arguments)
    is_unsaved = any(gap.what == UNSAVED for gap in diagnosis.not_checked)
    return Status.BAD_INPUT if is_unsaved and status is not Status.FAULT else status


def _default_database(*, fabric: bool) -> Path:
    """Named for the host, since nodes share home folders."""
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "ibdoctor"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{socket.gethostname()}{'-fabric' if fabric else ''}.db"
    if sys.stderr.isatty():
        output.warn(f"the history is in {path}")
    return path


def _seconds(text: str) -> float:
    return float(text) and positive(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
