"""Collect from nodes, compare each with its peers, and name the cause.

examples:
  ibdoctor scan                                this node, in full
  ibdoctor scan -w 'node[001-500]' --save monday.tgz
  ibdoctor scan -w @slurm:gpu --bad gpu07      what sets gpu07 apart?
  ibdoctor scan --job 81234                    inside your own job: no ssh, no root
  ibdoctor scan --fabric --plan cabling.csv    every switch and cable, from this node

Nothing is installed or changed on the nodes. Ctrl-C keeps what has come in.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ibdoctor.cli import output
from ibdoctor.cli.fabric_options import add_fabric_options, fabric_options_of
from ibdoctor.cli.nodes import add_connection_options, connection_of, nodes_of
from ibdoctor.cli.numbers import positive
from ibdoctor.cli.progress import new_progress
from ibdoctor.cli.reporting import add_report_options, report, site_of
from ibdoctor.model.errors import InputError
from ibdoctor.model.nodesets import expand, fold
from ibdoctor.workflows.scan import NODE_SECONDS, scan


def configure(parser: ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("-w", dest="nodes", metavar="NODESET", action="append", help="nodes or @groups, over ssh")
    where.add_argument("--job", metavar="ID", help="the nodes of a running Slurm job, through srun")
    parser.add_argument("--bad", metavar="NODESET", default="", help="the nodes that fail; the others work")
    parser.add_argument("--save", metavar="FILE", help="keep the collected text, for `diagnose` and `diff`")
    parser.add_argument("--sudo", action="store_true", help="run the installed, root-owned copy of the collector")
    parser.add_argument(
        "--timeout",
        metavar="S",
        type=positive,
        default=NODE_SECONDS,
        help="seconds allowed to each node (default: %(default)s)",
    )
    add_connection_options(parser)
    add_fabric_options(parser)
    add_report_options(parser)


def run(arguments: Namespace) -> int:
    output.refuse_to_replace(arguments.output, (arguments.save, arguments.plan, arguments.site))
    site, nodes, failing = site_of(arguments), nodes_of(arguments.nodes), expand(arguments.bad)
    if arguments.job is not None and (arguments.sudo or not arguments.job):
        raise InputError("--job takes a job id, and runs as its owner without --sudo")
    if failing and not (nodes or arguments.job):
        raise InputError("--bad picks among the nodes of -w or --job")
    if nodes and (strangers := set(failing) - set(nodes)):
        raise InputError(f"--bad names {fold(sorted(strangers))}, which -w does not")
    with _node_progress(len(nodes)) as on_node:
        diagnosis = scan(
            nodes,
            job=arguments.job or "",
            fabric=fabric_options_of(arguments),
            save=arguments.save,
            site=site,
            failing=failing,
            sudo=arguments.sudo,
            seconds=arguments.timeout,
            connection=connection_of(arguments),
            on_node=on_node,
        )
    return report(diagnosis, arguments)


@contextmanager
def _node_progress(total: int) -> Iterator[Callable[[], None] | None]:
    if not total or not sys.stderr.isatty():
        yield None
        return
    with new_progress() as progress:
        task = progress.add_task(f"Scanning {total:,} nodes", total=total)
        yield lambda: progress.advance(task)
