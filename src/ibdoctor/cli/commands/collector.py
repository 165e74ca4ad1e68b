"""Print the collection script, for nodes that only a person can reach.

examples:
  ibdoctor collector > collect.sh          then, on the node: sh collect.sh > node07.txt
  ibdoctor collector | ssh node07 sh | ibdoctor diagnose

The script is POSIX sh. It only reads, writes no file and does not need root.
"""

from argparse import ArgumentParser, Namespace

from ibdoctor.cli import output
from ibdoctor.cli.reporting import add_site_option
from ibdoctor.cli.statuses import Status
from ibdoctor.workflows.scan import collector_script
from ibdoctor.workflows.site import load_site


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="only what `check` reads")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the script to this file")
    add_site_option(parser)


def run(arguments: Namespace) -> int:
    output.write(collector_script(site=load_site(arguments.site), quick=arguments.quick), arguments.output)
    return Status.HEALTHY
