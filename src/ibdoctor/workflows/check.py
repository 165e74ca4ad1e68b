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
    from ibdoctor.checks.running import all_checks
    from ibdoctor.workflows.diagnose import diagnose_documents

    all_checks()
    document = collected()
    return diagnose_documents([document, *unless_ports_were_seen([document])], site=site)


def reason_to_drain(diagnosis: Diagnosis) -> Finding | None:
    """The finding, if any, for which a checked node should be taken out of service."""
    from ibdoctor.reasoning import service

    return service.reason_to_drain(diagnosis)
