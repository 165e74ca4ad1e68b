"""The answer for programs."""

import json
from typing import Any

from ibdoctor.knowledge.secrets import HIDDEN, without_secrets
from ibdoctor.model.diagnosis import Diagnosis, Finding
from ibdoctor.model.subjects import Subject
from ibdoctor.reports import wording

SCHEMA_VERSION = 1
_MOST_QUOTES = 100


def render_json(diagnosis: Diagnosis) -> str:
    """ASCII only, so that no control character from the input is left unescaped."""
    return json.dumps(as_data(diagnosis), indent=2) + "\n"


def as_data(diagnosis: Diagnosis) -> dict[str, Any]:
    return {
        "schema": SCHEMA_VERSION,
        "verdict": diagnosis.verdict.value,
        "headline": wording.headline(diagnosis),
        "findings": [_finding(finding) for finding in diagnosis.findings],
        "ruled_out": [
            {"id": each.id, "subjects": _labels(each.subjects), "because": each.because} for each in diagnosis.ruled_out
        ],
        "next": [{"command": step.command, "where": step.where, "why": step.why} for step in diagnosis.next],
        "not_checked": [
            {"what": gap.what, "because": without_secrets(gap.because), "hosts": list(gap.hosts)}
            for gap in diagnosis.not_checked
        ],
        "ignored": [{"id": each.id, "reason": each.reason, "count": each.count} for each in diagnosis.ignored],
        "inventory": wording.inventory(diagnosis),
        "read": list(diagnosis.cluster.tools),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "title": finding.title,
        "severity": finding.severity.value,
        "confidence": finding.confidence.value,
        "summary": without_secrets(finding.summary),
        "fix": finding.fix,
        "hosts": list(finding.hosts),
        "subjects": _labels(finding.subjects),
        "explains": list(finding.explains),
        "shared": dict(finding.shared),
        "count": finding.count,
        "past": finding.past,
        "demoted": finding.demoted,
        "evidence": [
            {"source": quote.source, "line": quote.line, "text": _public_part(quote.text)}
            for quote in finding.evidence[:_MOST_QUOTES]
        ],
    }


def _public_part(line: str) -> str:
    """Programs look the text up in the input, so a secret is cut off and not starred."""
    starred = without_secrets(line)
    return (line if starred == line else max(starred.split(HIDDEN), key=len)).strip()


def _labels(subjects: tuple[Subject, ...]) -> list[str]:
    return list(dict.fromkeys(place.label for subject in subjects for place in subject.places))
