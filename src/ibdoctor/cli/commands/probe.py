"""Test nodes against each other, and name the one at fault.

examples:
  ibdoctor probe -w node[01-16]                      launch and ipoib, which load no link
  ibdoctor probe -w node[01-16] --tests bandwidth --dry-run
  ibdoctor probe -w @rack3 --tests bandwidth,latency --scan fabric.tar.gz --save probe.tar.gz
  salloc -N 8 ibdoctor probe --tests mpi             your own allocation, through srun

tests:
  launch      name lookup, ssh and a TCP connection, as an MPI launcher needs them
  ipoib       ping at the full MTU
  bandwidth   ib_write_bw on every rail
  latency     ib_send_lat on every rail
  mpi         a two-node job with your MPI: its real transport, and its limits
"""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from ibdoctor.cli import output
from ibdoctor.cli.nodes import add_connection_options, connection_of, nodes_of
from ibdoctor.cli.progress import new_progress
from ibdoctor.cli.reporting import add_report_options, report, site_of, wants_redaction
from ibdoctor.cli.statuses import Status
from ibdoctor.model.errors import InputError
from ibdoctor.model.probes import ProbeTest
from ibdoctor.reports.probe_plan import plan_json, plan_text
from ibdoctor.workflows.probe import plan_probe, probe
from ibdoctor.workflows.probe_options import ProbeOptions, allocated_nodes
from ibdoctor.workflows.probe_run import Progress


def configure(parser: ArgumentParser) -> None:
    defaults = ProbeOptions()
    add = parser.add_argument
    add("-w", "--nodes", metavar="NODESET", action="append", help="the nodes (default: this Slurm allocation's)")
    add("--tests", type=_tests, action="extend", metavar="TEST,...", help="the tests below (default: launch,ipoib)")
    add("--via", choices=("ssh", "srun"), help="how to reach nodes (default: srun in an allocation, else ssh)")
    add("--scan", metavar="FILE", action="append", help="a saved scan of the fabric, to tell nodes from uplinks")
    add("--save", metavar="FILE", help="keep the results, for `ibdoctor diagnose`")
    add("--dry-run", action="store_true", help="print the plan, and contact no node")
    add("--force", action="store_true", help="load nodes even if they run other people's jobs")
    add("--max-pairs", type=int, default=defaults.max_pairs, metavar="N", help="pairs at once (default: %(default)s)")
    add("--timeout", type=int, default=defaults.timeout, metavar="S", help="wait for an answer (default: %(default)s)")
    add("--launcher", default="", metavar="COMMAND", help="starts one MPI rank on each of {hosts}")
    add("--shared-dir", default="", metavar="DIR", help="where the MPI test is built (default: your home)")
    add_connection_options(parser)
    add_report_options(parser)


def run(arguments: Namespace) -> int:
    output.refuse_to_replace(arguments.output, (arguments.save, arguments.site, *(arguments.scan or ())))
    site, allocated = site_of(arguments), allocated_nodes()
    nodes = nodes_of(arguments.nodes) or allocated
    options = ProbeOptions(
        tests=tuple(arguments.tests or ()),
        via=arguments.via or ("srun" if allocated else "ssh"),
        scans=tuple(arguments.scan or ()),
        max_pairs=arguments.max_pairs,
        timeout=arguments.timeout,
        force=arguments.force,
        launcher=arguments.launcher,
        shared_dir=arguments.shared_dir,
        connection=connection_of(arguments),
    )
    if arguments.dry_run:
        if wants_redaction(arguments):
            raise InputError("--dry-run prints real names; pass its output through `ibdoctor redact`")
        plan = plan_probe(nodes, options, site=site)
        text = plan_json(plan) if arguments.format == "json" else plan_text(plan, verbose=arguments.verbose)
        output.write(text, arguments.output)
        return Status.HEALTHY
    with _progress() as progress:
        diagnosis = probe(nodes, options, site=site, save=arguments.save, progress=progress)
    return report(diagnosis, arguments)


def _tests(names: str) -> list[ProbeTest]:
    try:
        return [ProbeTest(name.strip().lower()) for name in names.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"choose from {', '.join(test.value for test in ProbeTest)}") from None


@contextmanager
def _progress() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    with new_progress() as bars:
        bar = bars.add_task("")
        yield lambda doing, done, total: bars.reset(bar, description=doing, completed=done, total=total)
