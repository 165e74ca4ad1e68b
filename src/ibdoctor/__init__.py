"""Tells why InfiniBand is broken or slow, shows the proof and says what to do.

docs/python-api.md describes these names. Each is imported when first used, to keep start-up short.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ibdoctor.capture.remote import Connection as Connection
    from ibdoctor.history.store import Retention as Retention
    from ibdoctor.model.diagnosis import Confidence as Confidence
    from ibdoctor.model.diagnosis import Diagnosis as Diagnosis
    from ibdoctor.model.diagnosis import Finding as Finding
    from ibdoctor.model.diagnosis import Verdict as Verdict
    from ibdoctor.model.entries import Severity as Severity
    from ibdoctor.model.errors import InputError as InputError
    from ibdoctor.model.history import Window as Window
    from ibdoctor.model.peers import Comparison as Comparison
    from ibdoctor.model.probes import ProbeTest as ProbeTest
    from ibdoctor.model.sweeping import FabricOptions as FabricOptions
    from ibdoctor.reports.formats import render as render
    from ibdoctor.workflows.check import check as check
    from ibdoctor.workflows.check import reason_to_drain as reason_to_drain
    from ibdoctor.workflows.diagnose import diagnose as diagnose
    from ibdoctor.workflows.diagnose import diagnose_text as diagnose_text
    from ibdoctor.workflows.diff import diff_nodes as diff_nodes
    from ibdoctor.workflows.diff import diff_scans as diff_scans
    from ibdoctor.workflows.explain import explain as explain
    from ibdoctor.workflows.probe import plan_probe as plan_probe
    from ibdoctor.workflows.probe import probe as probe
    from ibdoctor.workflows.probe_options import ProbeOptions as ProbeOptions
    from ibdoctor.workflows.redact import redact as redact
    from ibdoctor.workflows.redact import redact_diagnosis as redact_diagnosis
    from ibdoctor.workflows.scan import scan as scan
    from ibdoctor.workflows.site import load_site as load_site
    from ibdoctor.workflows.watch import watch as watch

__version__ = "0.1.0"

_HOMES = {
    "Connection": "capture.remote",
    "Retention": "history.store",
    "Confidence": "model.diagnosis",
    "Diagnosis": "model.diagnosis",
    "Finding": "model.diagnosis",
    "Verdict": "model.diagnosis",
    "Severity": "model.entries",
    "InputError": "model.errors",
    "Window": "model.history",
    "Comparison": "model.peers",
    "ProbeTest": "model.probes",
    "FabricOptions": "model.sweeping",
    "render": "reports.formats",
    "check": "workflows.check",
    "reason_to_drain": "workflows.check",
    "diagnose": "workflows.diagnose",
    "diagnose_text": "workflows.diagnose",
    "diff_nodes": "workflows.diff",
    "diff_scans": "workflows.diff",
    "explain": "workflows.explain",
    "plan_probe": "workflows.probe",
    "probe": "workflows.probe",
    "ProbeOptions": "workflows.probe_options",
    "redact": "workflows.redact",
    "redact_diagnosis": "workflows.redact",
    "scan": "workflows.scan",
    "load_site": "workflows.site",
    "watch": "workflows.watch",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
