"""Say what a finding, a message, a counter, an mlxlink opcode or a part number means.

examples:
  ibdoctor explain ipoib.join-refused
  ibdoctor explain 'ib0: mtu > 2044 will cause multicast packet drops.'
  ibdoctor explain opcode 35
  ibdoctor explain MC2210130
"""

import sys
from argparse import ArgumentParser, Namespace

from ibdoctor.cli import output
from ibdoctor.cli.reporting import add_site_option
from ibdoctor.cli.statuses import Status
from ibdoctor.reports.explanations import explanations_json, explanations_text
from ibdoctor.workflows.explain import explain, similar_ids
from ibdoctor.workflows.site import load_site


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "query", nargs="*", metavar="ID|TEXT", help="with none, the ids are listed; - is standard input"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="the format (default: text)")
    add_site_option(parser)


def run(arguments: Namespace) -> int:
    query = sys.stdin.buffer.read().decode(errors="replace") if arguments.query == ["-"] else " ".join(arguments.query)
    if not arguments.query:
        output.write("".join(f"{name}\n" for name in similar_ids("")))
        return Status.HEALTHY
    explanations = explain(query, site=load_site(arguments.site))
    if not explanations:
        similar = ", ".join(similar_ids(query)[:8])
        output.warn(f"nothing is known about {query[:80]!r}" + (f"; did you mean {similar}?" if similar else ""))
        return Status.UNDECIDED
    if arguments.format == "json":
        output.write(explanations_json(explanations))
    else:
        output.write(explanations_text(explanations, colour=output.wants_colour(), width=output.width()))
    return Status.HEALTHY
