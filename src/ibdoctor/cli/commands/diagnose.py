"""Diagnose pasted text, logs, folders, archives and saved scans.

examples:
  ibdoctor diagnose                       paste, then press Ctrl-D
  ibdoctor diagnose report.txt next.txt   several files are one body of evidence
  clush -a ibstat | ibdoctor diagnose --bad node07
  ibdoctor diagnose sosreport-*.tar.xz --format json
  ibdoctor diagnose job.log --fabric      whose LID is that? Sweeps from this host
  ibdoctor diagnose history.db job.log --since 2h
"""

import sys
from argparse import ArgumentParser, Namespace

from ibdoctor.cli import output
from ibdoctor.cli.fabric_options import add_fabric_options, fabric_options_of
from ibdoctor.cli.progress import file_progress
from ibdoctor.cli.reporting import add_report_options, report, site_of
from ibdoctor.cli.statuses import Status
from ibdoctor.cli.window import add_window_options, window_of
from ibdoctor.model.nodesets import expand
from ibdoctor.workflows.diagnose import diagnose


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a file, folder or archive; - is standard input")
    parser.add_argument("--bad", metavar="NODESET", default="", help="the nodes that fail; the others work")
    add_window_options(parser)
    add_fabric_options(parser)
    add_report_options(parser)


def run(arguments: Namespace) -> int:
    output.refuse_to_replace(arguments.output, (*arguments.paths, arguments.plan, arguments.site))
    site, window, fabric = site_of(arguments), window_of(arguments), fabric_options_of(arguments)
    paths = arguments.paths or ([] if fabric.sweep and sys.stdin.isatty() else ["-"])
    if "-" in paths and sys.stdin.isatty():
        print("Paste the output and your description, then press Ctrl-D on an empty line.", file=sys.stderr)
    with file_progress() as progress:
        diagnosis = diagnose(
            *paths, site=site, failing=expand(arguments.bad), progress=progress, window=window, fabric=fabric
        )
    names = {"stdin" if path == "-" else path for path in paths}
    unread = [gap for gap in diagnosis.not_checked if gap.requested and gap.what in names]
    for gap in unread:
        output.warn(f"{gap.what}: {gap.because}")
    status = report(diagnosis, arguments)
    return Status.BAD_INPUT if unread and status is not Status.FAULT else status
