"""Chooses a format. Each is imported only when asked for."""

from importlib import import_module

from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.errors import InputError

FORMATS = ("text", "json", "markdown", "html", "csv", "prometheus")


def render(diagnosis: Diagnosis, format: str = "text") -> str:
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}; choose from {', '.join(FORMATS)}")
    report: str = getattr(import_module(f"{__package__}.{format}"), f"render_{format}")(diagnosis)
    return report
