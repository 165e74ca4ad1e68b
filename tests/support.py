"""Assertions that read like the finding that they test."""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from ibdoctor import Confidence, Severity, diagnose_text

ROOT = Path(__file__).parent.parent
IBDOCTOR = str(Path(sys.executable).with_name("ibdoctor"))


def diagnosis_of(*texts, **options):
    """Also holds every diagnosis to two rules: no reader or check fails, and every quote is real."""
    text = "\n".join(dedent(each).strip("\n") for each in texts) + "\n"
    diagnosis = diagnose_text(text, **options)
    assert not [gap for gap in diagnosis.not_checked if "a bug in ibdoctor" in gap.because]
    lines = text.split("\n")
    for finding in diagnosis.findings:
        assert finding.evidence, finding.id
        assert all(quote.text.strip() and quote.text in lines[quote.line - 1] for quote in finding.evidence)
    return diagnosis


def faults(diagnosis):
    return [each.id for each in diagnosis.findings if each.severity is not Severity.INFO]


def alarms(diagnosis):
    return [each.id for each in diagnosis.findings if each.is_alarm]


def finding(diagnosis, name):
    found = [each for each in diagnosis.findings if each.id == name and not each.candidate]
    assert found, f"no {name} among {[each.id for each in diagnosis.findings]}"
    return found[0]


def fires(name, *texts, confidence=None):
    found = finding(diagnosis_of(*texts), name)
    assert confidence is None or found.confidence is Confidence(confidence)
    return found


def comes_first(name, *texts, confidence=None):
    assert faults(diagnosis_of(*texts))[:1] == [name]
    return fires(name, *texts, confidence=confidence)


def silent(name, *texts):
    """The text must be recognised, or the silence would prove nothing."""
    diagnosis = diagnosis_of(*texts)
    assert diagnosis.cluster.tools or diagnosis.cluster.statements
    assert name not in [each.id for each in diagnosis.findings if not each.candidate]
    return diagnosis


def run(*arguments, stdin="", **options):
    command = [IBDOCTOR, *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, check=False, **{"timeout": 120, **options}
    )
