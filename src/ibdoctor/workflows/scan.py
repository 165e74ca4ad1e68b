"""Collects from nodes, saves the text if asked, and diagnoses it."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain

from msgspec.structs import replace

from ibdoctor.capture import local
from ibdoctor.capture.collector import Depth, script, unless_ports_were_seen
from ibdoctor.capture.nodes import collect_in_job, collect_over_ssh
from ibdoctor.capture.remote import Connection as Connection
from ibdoctor.capture.saving import atomic_file
from ibdoctor.capture.scans import write_scan
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.documents import Document
from ibdoctor.model.evidence import Gap
from ibdoctor.model.site import Site
from ibdoctor.model.sweeping import FabricOptions
from ibdoctor.workflows.diagnose import NO_FABRIC, NO_SITE, diagnose_documents
from ibdoctor.workflows.fabric import fabric_documents

NODE_SECONDS = local.FULL_SECONDS


def scan(
    nodes: Sequence[str] = (),
    *,
    job: str = "",
    fabric: FabricOptions = NO_FABRIC,
    save: str | os.PathLike[str] | None = None,
    site: Site = NO_SITE,
    failing: Collection[str] = (),
    sudo: bool = False,
    seconds: float = NODE_SECONDS,
    connection: Connection | None = None,
    on_node: Callable[[], object] | None = None,
) -> Diagnosis:
    """Diagnoses the nodes, or those of a running Slurm job, and the fabric if asked; or else this node.

    A node that cannot be read is listed in the result's `not_checked`.
    Ctrl-C ends the collection, and what has come in is saved and diagnosed.
    """
    sweep = fabric.sweep or bool(fabric.plan)

    def sources() -> Iterator[Document | Gap]:
        yield from fabric_documents(replace(fabric, sweep=False))
        excluded, finished = site.exclude_adapters, True
        if job:
            documents, finished = collect_in_job(job, seconds=seconds, excluded=excluded)
        elif nodes:
            documents, finished = collect_over_ssh(
                nodes, seconds=seconds, excluded=excluded, sudo=sudo, connection=connection, on_node=on_node
            )
        else:
            documents = [] if sweep else [local.start(Depth.FULL, excluded=excluded, sudo=sudo, seconds=seconds)()]
        yield from chain(documents, unless_ports_were_seen(documents) if documents else ())
        if sweep and finished:
            yield from fabric_documents(replace(fabric, sweep=True, plan="", node_name_map=""))

    return diagnose_and_save(sources(), save, site=site, failing=failing)


def diagnose_and_save(
    sources: Iterable[Document | Gap],
    save: str | os.PathLike[str] | None,
    *,
    site: Site = NO_SITE,
    failing: Collection[str] = (),
) -> Diagnosis:
    """Each document must open more than once.

    The file is opened before a lazy `sources` starts its work, so that a wrong path costs none of it.
    """
    with atomic_file(save, private=True) if save else nullcontext() as stream:
        documents = list(_until_interrupted(sources))
        if stream:
            write_scan(stream, documents)
    return diagnose_documents(documents, site=site, failing=failing)


def collector_script(*, site: Site = NO_SITE, quick: bool = False) -> str:
    """The POSIX sh script that `scan` runs on each node. Its output is valid input to `diagnose`."""
    return script(Depth.QUICK if quick else Depth.FULL, excluded=site.exclude_adapters)


def _until_interrupted(sources: Iterable[Document | Gap]) -> Iterator[Document | Gap]:
    try:
        yield from sources
    except KeyboardInterrupt:
        yield Gap("the rest of the scan", "interrupted", requested=True)
