"""The one line and the exit status that each kind of health checker expects."""

import re
from enum import Enum

from ibdoctor.model.diagnosis import Diagnosis, Finding, Verdict
from ibdoctor.model.entries import Severity
from ibdoctor.workflows.check import reason_to_drain


class Outcome(Enum):
    OK = "OK"
    WARNING = "WARNING"
    CRITICAL = "CRITICAL"
    DRAIN = "DRAIN"
    UNKNOWN = "UNKNOWN"


# Slurm and NHC take any status but 0 as a reason to drain. What is not listed is 0.
STATUSES = {
    "slurm": {Outcome.DRAIN: 1},
    "nhc": {Outcome.DRAIN: 1},
    "nagios": {Outcome.WARNING: 1, Outcome.CRITICAL: 2, Outcome.DRAIN: 2, Outcome.UNKNOWN: 3},
    "npd": {Outcome.WARNING: 1, Outcome.CRITICAL: 1, Outcome.DRAIN: 1, Outcome.UNKNOWN: 2},
}
_LONGEST_LINES = {"slurm": 120, "nhc": 120, "nagios": 200, "npd": 80}
# NHC passes the reason through eval, and device names and log lines are not ours.
_PUNCTUATION = str.maketrans(";", ",", "'()")
_UNSAFE = re.compile(r"[^A-Za-z0-9_.,:/=+-]+")


def answer(caller: str, diagnosis: Diagnosis) -> tuple[str, int]:
    outcome, reason = _outcome(diagnosis)
    line, status = answer_with(caller, outcome, reason)
    if caller == "nagios":
        active = sum(port.is_active for host in diagnosis.cluster.hosts for _, port in host.infiniband_ports())
        line += f" | active_ports={active} faults={sum(each.is_alarm for each in diagnosis.findings)}"
    return line, status


def answer_with(caller: str, outcome: Outcome, reason: str) -> tuple[str, int]:
    status = STATUSES[caller].get(outcome, 0)
    if caller == "nagios":
        reason = f"IB {(Outcome.CRITICAL if outcome is Outcome.DRAIN else outcome).value} - {reason}"
    return _UNSAFE.sub(" ", reason.replace("'s ", " ").translate(_PUNCTUATION))[
        : _LONGEST_LINES[caller]
    ].strip(), status


def _outcome(diagnosis: Diagnosis) -> tuple[Outcome, str]:
    if draining := reason_to_drain(diagnosis):
        return Outcome.DRAIN, _reason(draining)
    if alarms := [each for each in diagnosis.findings if each.is_alarm]:
        error = next((each for each in alarms if each.severity is Severity.ERROR), None)
        return (Outcome.CRITICAL if error else Outcome.WARNING), _reason(error or alarms[0])
    if diagnosis.verdict is Verdict.HEALTHY:
        return Outcome.OK, "no InfiniBand fault found"
    unread = (f"not checked: {gap.what}: {gap.because}" for gap in diagnosis.not_checked if gap.requested)
    doubts = (f"possible {_reason(each)}" for each in diagnosis.findings if each.severity is not Severity.INFO)
    return Outcome.UNKNOWN, next(iter((*unread, *doubts)), "nothing could be read")


def _reason(finding: Finding) -> str:
    """The id comes first, because sinfo shows only 20 characters."""
    first = finding.instances[0]
    place = first.subject.places[0]
    part = place.label.removeprefix(place.node).strip() if place.node else ""
    return f"{finding.id} {part}".strip() + f": {first.detail or finding.title}"
