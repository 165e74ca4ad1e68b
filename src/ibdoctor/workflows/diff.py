"""Compares two nodes, or two saved scans."""

import os
from collections.abc import Iterable, Iterator

from ibdoctor.assembly.cluster import assemble
from ibdoctor.capture.files import documents
from ibdoctor.capture.local import FULL_SECONDS
from ibdoctor.capture.nodes import collect_over_ssh
from ibdoctor.capture.remote import Connection
from ibdoctor.compare.changes import between_hosts, between_scans
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.documents import Document
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap, merged_gaps
from ibdoctor.model.peers import Comparison
from ibdoctor.model.site import Site
from ibdoctor.readers.documents import read_documents
from ibdoctor.workflows.diagnose import NO_SITE

Path = str | os.PathLike[str]


def diff_scans(first: Path, second: Path, *, site: Site = NO_SITE) -> Comparison:
    """Each node against its earlier self. Two captures of one node each are compared whatever their names."""
    before, after = _saved(first, site), _saved(second, site)
    if len(before.hosts) == len(after.hosts) == 1 and not before.fabric.subnets and not after.fabric.subnets:
        changes = tuple(between_hosts(before.hosts[0], after.hosts[0]))
    else:
        changes = tuple(between_scans(before, after))
    unread = merged_gaps(gap for gap in (*before.gaps, *after.gaps) if gap.requested)
    gaps = (*unread, *_one_sided_fabric(before, after))
    return Comparison((os.fspath(first), os.fspath(second)), changes, gaps)


def diff_nodes(
    first: str, second: str, *, saved: Path | None = None, site: Site = NO_SITE, connection: Connection | None = None
) -> Comparison:
    """Two nodes as they are now, or as they are in the `saved` scan."""
    names = list(dict.fromkeys((first, second)))
    if saved is None:
        collected, _ = collect_over_ssh(
            names, seconds=FULL_SECONDS, excluded=site.exclude_adapters, connection=connection
        )
        cluster = _cluster(collected, site)
    else:
        cluster = _saved(saved, site)
    hosts = {host.name: host for host in cluster.hosts}
    unread = tuple(gap for gap in cluster.gaps if gap.requested and (not gap.hosts or set(gap.hosts) & set(names)))
    missing = [name for name in names if name not in hosts]
    if unexplained := [name for name in missing if not any(name in gap.hosts for gap in unread)]:
        raise InputError(f"nothing was read about {unexplained[0]}")
    changes = () if missing else tuple(between_hosts(hosts[first], hosts[second]))
    return Comparison((first, second), changes, unread)


def _one_sided_fabric(before: Cluster, after: Cluster) -> Iterator[Gap]:
    if bool(before.fabric.links) != bool(after.fabric.links):
        yield Gap("the cables", f"only the {'first' if before.fabric.links else 'second'} has any", requested=True)


def _saved(path: Path, site: Site) -> Cluster:
    cluster = _cluster(documents([path]), site)
    if not cluster.tools:
        because = next((gap.because for gap in cluster.gaps), "it holds no tool output that is recognised")
        raise InputError(f"{os.fspath(path)}: {because}")
    return cluster


def _cluster(sources: Iterable[Document | Gap], site: Site) -> Cluster:
    return assemble(read_documents(sources, site), site)
