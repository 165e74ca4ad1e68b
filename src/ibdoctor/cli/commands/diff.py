"""Show what differs between two nodes, or what changed between two saved scans.

examples:
  ibdoctor diff node07 node08                   both nodes now, over ssh
  ibdoctor diff node07 node08 --in monday.tgz   both nodes in a saved scan
  ibdoctor diff monday.tgz friday.tgz           every node against its earlier self

Counters, addresses, GUIDs and LIDs are left out. The exit status is 0 for no difference, 1 for
some, and 3 where there is none but a node could not be read.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ibdoctor.cli import output
from ibdoctor.cli.nodes import add_connection_options, connection_of
from ibdoctor.cli.reporting import add_site_option
from ibdoctor.cli.statuses import Status
from ibdoctor.reports.comparisons import comparison_json, comparison_text
from ibdoctor.workflows.diff import diff_nodes, diff_scans
from ibdoctor.workflows.site import load_site

_FORMATS = {"text": comparison_text, "json": comparison_json}
_FILE_ENDINGS = (".txt", ".tgz", ".gz", ".tar", ".xz", ".scan")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="a node, a saved scan or any capture")
    parser.add_argument("second", metavar="B", help="another of the same kind")
    parser.add_argument("--in", dest="saved", metavar="FILE", help="take both nodes from this saved scan")
    parser.add_argument("--format", choices=_FORMATS, default="text", help="the format (default: text)")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the answer to this file")
    add_connection_options(parser)
    add_site_option(parser)


def run(arguments: Namespace) -> int:
    site, names = load_site(arguments.site), (arguments.first, arguments.second)
    output.refuse_to_replace(arguments.output, (*names, arguments.saved))
    if arguments.saved is None and any(map(_is_a_file, names)):
        comparison = diff_scans(*names, site=site)
    else:
        comparison = diff_nodes(*names, saved=arguments.saved, site=site, connection=connection_of(arguments))
    output.write(_FORMATS[arguments.format](comparison), arguments.output)
    if comparison.changes:
        return Status.FAULT
    return Status.UNDECIDED if comparison.not_checked else Status.HEALTHY


def _is_a_file(name: str) -> bool:
    """A mistyped file name must not turn into an ssh connection."""
    return "/" in name or name.endswith(_FILE_ENDINGS) or Path(name).exists()
