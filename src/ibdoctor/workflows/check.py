"""The quick look at this node."""

from ibdoctor.capture import local
from ibdoctor.capture.collector import unless_ports_were_seen
from ibdoctor.model.diagnosis import Diagnosis, Finding
from ibdoctor.model.site import Site


def check(*, root: local.Root = None, site: Site | None = None, seconds: float | None = None) -> Diagnosis:
    """Diagnoses this node now, or the one whose files are under `root`."""
    site = site or Site()
    collected = local.start(local.Depth.QUICK, root=root, excluded=site.exclude_adapters, seconds=seconds)
    # The collector works while these load.
    from ibdoctor.assembly.cluster import assemble
    from ibdoctor.checks.running import OF_ONE_NODE, checks_in, run_checks
    from ibdoctor.readers.documents import read_documents
    from ibdoctor.readers.framed import preload
    from ibdoctor.reasoning.conclusion import conclude

    checks_in(OF_ONE_NODE)
    preload()
    document = collected()
    cluster = assemble(read_documents([document, *unless_ports_were_seen([document])], site), site)
    return conclude(cluster, *run_checks(cluster, OF_ONE_NODE))


def reason_to_drain(diagnosis: Diagnosis) -> Finding | None:
    """The finding, if any, for which a checked node should be taken out of service."""
    from ibdoctor.reasoning import service

    return service.reason_to_drain(diagnosis)
