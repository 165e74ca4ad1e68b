"""Active tests between nodes, which find the culprit."""

import os
from collections.abc import Iterable, Iterator

from ibdoctor.assembly.cluster import assemble
from ibdoctor.capture.files import documents
from ibdoctor.capture.probes.trials import describe
from ibdoctor.capture.scans import hold
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.documents import Document, Record
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap
from ibdoctor.model.frames import frame_gap
from ibdoctor.model.probes import Plan
from ibdoctor.model.site import Site
from ibdoctor.probing.hardware import Hardware
from ibdoctor.probing.rounds import ROUNDS, first_round
from ibdoctor.probing.waves import waves
from ibdoctor.readers.documents import read_documents
from ibdoctor.workflows.diagnose import NO_SITE
from ibdoctor.workflows.probe_options import ProbeOptions, checked
from ibdoctor.workflows.probe_run import ProbeRun, Progress
from ibdoctor.workflows.scan import diagnose_and_save

_DEFAULTS = ProbeOptions()


def probe(
    nodes: Iterable[str],
    options: ProbeOptions = _DEFAULTS,
    *,
    site: Site = NO_SITE,
    save: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Diagnosis:
    """Tests the nodes against each other, and no others. After Ctrl-C, what was finished is saved and diagnosed."""
    names = checked(nodes, options)
    scans, scanned = _read_scans(options, site)
    run = ProbeRun(options, site, scanned, progress or (lambda *_: None))

    def sources() -> Iterator[Document]:
        try:
            run.run(names)
        except KeyboardInterrupt:
            run.sections.append(frame_gap(Gap("the rest of the probe", "interrupted", requested=True)))
        yield from (*scans, Document.of("probe", "".join(run.sections)))

    return diagnose_and_save(sources(), save, site=site)


def plan_probe(nodes: Iterable[str], options: ProbeOptions = _DEFAULTS, *, site: Site = NO_SITE) -> Plan:
    """Contacts no node, so it takes all of them to be fit for every test."""
    names = checked(nodes, options)
    switch_of = Hardware(assemble(_read_scans(options, site)[1], site)).first_switches()
    first = waves(first_round(names, switch_of), options.max_pairs, switch_of)
    commands = {test: describe(test, options.mpi_launcher) for test in options.chosen}
    return Plan(tuple(names), options.via, commands, tuple(map(tuple, first)), ROUNDS, options.force)


def _read_scans(options: ProbeOptions, site: Site) -> tuple[list[Document], list[Record]]:
    def readable(source: Document | Gap) -> Document:
        if isinstance(source, Gap):
            raise InputError(f"{source.what}: {source.because}")
        return source

    scans = [hold(readable(source)) for source in documents(options.scans, None)]
    records = list(read_documents(scans, site))
    if options.scans and not assemble(records, site).fabric.links:
        raise InputError("--scan has no map of the fabric; make one with `ibdoctor scan --fabric --save FILE`")
    return scans, records
