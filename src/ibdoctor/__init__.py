"""Tells why InfiniBand is broken or slow, shows the proof and says what to do.

docs/python-api.md describes these names. Each is imported when first used, to keep start-up short.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ibdoctor.model.diagnosis import Confidence as Confidence
    from ibdoctor.model.diagnosis import Diagnosis as Diagnosis
    from ibdoctor.model.diagnosis import Finding as Finding
    from ibdoctor.model.diagnosis import Verdict as Verdict
    from ibdoctor.model.entries import Severity as Severity
    from ibdoctor.model.errors import InputError as InputError
    from ibdoctor.reports.formats import render as render
    from ibdoctor.workflows.diagnose import diagnose as diagnose
    from ibdoctor.workflows.diagnose import diagnose_text as diagnose_text
    from ibdoctor.workflows.explain import explain as explain
    from ibdoctor.workflows.site import load_site as load_site

__version__ = "0.1.0"

_HOMES = {
    "Confidence": "model.diagnosis",
    "Diagnosis": "model.diagnosis",
    "Finding": "model.diagnosis",
    "Verdict": "model.diagnosis",
    "Severity": "model.entries",
    "InputError": "model.errors",
    "render": "reports.formats",
    "diagnose": "workflows.diagnose",
    "diagnose_text": "workflows.diagnose",
    "explain": "workflows.explain",
    "load_site": "workflows.site",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
