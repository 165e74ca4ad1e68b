"""The one way through: documents, records, cluster, observations, diagnosis."""

import os
from collections.abc import Collection, Iterable
from itertools import chain

from ibdoctor.assembly.cluster import assemble
from ibdoctor.capture.files import Watcher as Watcher
from ibdoctor.capture.files import documents
from ibdoctor.checks.running import run_checks
from ibdoctor.history.sniffing import is_database
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.documents import Document, Record
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap
from ibdoctor.model.history import ALWAYS, Window
from ibdoctor.model.site import Site
from ibdoctor.model.sweeping import FabricOptions
from ibdoctor.readers.documents import read_documents
from ibdoctor.reasoning.conclusion import conclude
from ibdoctor.workflows.fabric import fabric_documents

NO_SITE = Site()
NO_FABRIC = FabricOptions()


def diagnose(
    *paths: str | os.PathLike[str],
    site: Site = NO_SITE,
    failing: Collection[str] = (),
    progress: Watcher | None = None,
    window: Window = ALWAYS,
    fabric: FabricOptions = NO_FABRIC,
) -> Diagnosis:
    """Diagnoses files, folders and archives as one body of evidence. `-` is standard input.

    A path that cannot be read is listed in the result's `not_checked`.
    `window` is the time to read of any history that `watch` has kept. `fabric` adds a sweep, a plan or a name map.
    """
    histories = [os.fspath(path) for path in paths if is_database(path)]
    others = [name for path in paths if (name := os.fspath(path)) not in histories]
    if window != ALWAYS and not histories and all(path == "-" or os.path.exists(path) for path in others):
        raise InputError("--since and --until choose a time in a history from `ibdoctor watch`, and none was given")
    records = read_documents(chain(fabric_documents(fabric), documents(others, progress)), site)
    if histories:
        from ibdoctor.workflows.histories import with_histories

        records = with_histories(records, histories, others, window)
    return diagnose_records(records, site=site, failing=failing)


def diagnose_text(text: str, *, name: str = "text", site: Site = NO_SITE, failing: Collection[str] = ()) -> Diagnosis:
    """Diagnoses a paste. `name` is what the evidence gives as its source."""
    return diagnose_documents([Document.of(name, text)], site=site, failing=failing)


def diagnose_documents(
    sources: Iterable[Document | Gap], *, site: Site = NO_SITE, failing: Collection[str] = ()
) -> Diagnosis:
    return diagnose_records(read_documents(sources, site), site=site, failing=failing)


def diagnose_records(records: Iterable[Record], *, site: Site = NO_SITE, failing: Collection[str] = ()) -> Diagnosis:
    cluster = assemble(records, site, failing)
    return conclude(cluster, *run_checks(cluster))
