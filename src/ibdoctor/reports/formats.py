"""Chooses a format. Each is imported only when asked for."""

from collections.abc import Iterator
from importlib import import_module

from ibdoctor.knowledge.secrets import HIDDEN, keys_in, without_known_keys
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.errors import InputError

FORMATS = ("text", "json", "markdown", "html", "csv", "prometheus")
_QUOTES_SEARCHED = 100


def render(diagnosis: Diagnosis, format: str = "text", **options: object) -> str:
    """The options are the format's own: `verbose`, `colour` and `width` for text."""
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
    report: str = getattr(import_module(f"{__package__}.{format}"), f"render_{format}")(diagnosis, **options)
    return without_known_keys(report, dict.fromkeys(_keys_near_evidence(diagnosis), HIDDEN))


def _keys_near_evidence(diagnosis: Diagnosis) -> Iterator[int]:
    """Each format hides the keys that a line labels. This is for those whose label stands in another line."""
    sources = {quote.source for finding in diagnosis.findings for quote in finding.evidence[:_QUOTES_SEARCHED]}
    excerpts = (each for source in sources for each in diagnosis.cluster.excerpts.get(source, ()))
    return (key for each in excerpts for key in keys_in(each.text))
