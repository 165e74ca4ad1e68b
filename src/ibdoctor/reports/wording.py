"""The sentences that every format shares."""

import re

from ibdoctor.knowledge.secrets import without_secrets
from ibdoctor.model.diagnosis import Diagnosis, Finding, Verdict
from ibdoctor.model.documents import Standing
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Gap
from ibdoctor.model.fabric import NodeKind
from ibdoctor.model.frames import NO_PORTS
from ibdoctor.model.history import Coverage, Scope, clock_time, period
from ibdoctor.model.nodesets import fold
from ibdoctor.model.subjects import UNNAMED

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
# Control characters, and the ones that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

CODE_SPAN = re.compile(r"(?<![^ ])`([^`]+)`(?=[.,:;]?(?: |$))")
"""A command within a sentence. Nothing but a stop touches it, so it cannot join other marks."""

WHAT_TO_PASTE = (
    "Paste the error message, and the output of these commands from a failing node and a working one: "
    "ibstat; ibv_devinfo; ip addr; dmesg | grep -iE 'mlx|ib[0-9_]|rdma'"
)


def printable(text: str) -> str:
    """Text from logs and other hosts, on one line, without its secrets and unable to command a terminal."""
    return without_secrets(" ".join(_UNPRINTABLE.sub(" ", _COLOUR_CODE.sub("", text)).split()))


def count(number: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("ch") else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def badge(finding: Finding) -> str:
    if finding.past:
        return "PAST"
    return "NOTE" if finding.severity is Severity.INFO else finding.confidence.name


def inventory(diagnosis: Diagnosis) -> dict[str, int]:
    cluster = diagnosis.cluster
    watched = [each.links for _, each in cluster.all(Coverage) if each.scope is not Scope.NODE]
    # Text that names no host came from one of the others, or is about the fabric.
    hosts = sum(host.name != UNNAMED or bool(host.adapters) for host in cluster.hosts)
    seen = [node for node in cluster.fabric.nodes() if node.kind is NodeKind.ADAPTER]
    hosts = hosts if hosts or watched or cluster.fabric.links else len(cluster.hosts)
    return {
        "hosts": max(hosts, len({node.name for node in seen if not node.is_internal})),
        "adapters": max(sum(len(host.adapters) for host in cluster.hosts), len({n.guid or n.name for n in seen})),
        "switches": len(cluster.fabric.switches),
        "links": max([len(cluster.fabric.links), *watched]),
    }


def what_was_read(diagnosis: Diagnosis) -> str:
    counts, tools = inventory(diagnosis), ", ".join(diagnosis.cluster.tools)
    if not tools:
        return "Read a description, and no tool output." if diagnosis.cluster.statements else ""
    nouns = {"hosts": "host", "switches": "switch", "links": "link"}
    things = ", ".join(count(counts[key], noun) for key, noun in nouns.items() if counts[key])
    histories = (_samples(each) for _, each in diagnosis.cluster.all(Coverage))
    return " ".join((f"Read {things}: {tools}." if things else f"Read {tools}.", *histories))


def _samples(coverage: Coverage) -> str:
    first, last = coverage.spans[0].since, coverage.spans[-1].until
    when = f"at {clock_time(first)}" if first == last else f"from {period(first, last, 'to')}"
    return f"{count(coverage.samples, 'sample')} {when}."


def headline(diagnosis: Diagnosis) -> str:
    """The verdict in one sentence."""
    unread = len({host for gap in diagnosis.not_checked if gap.requested for host in gap.hosts})
    but = f" {count(unread, 'node')} could not be checked." if unread else ""
    fault = next((each for each in diagnosis.findings if each.severity is not Severity.INFO), None)
    if fault:
        return f"{fault.confidence.value.capitalize()}: {fault.title}.{but}"
    if not diagnosis.cluster.tools:
        failed = any(gap.requested for gap in diagnosis.not_checked)
        return f"Nothing could be read.{but}" if failed else "No tool output or known message was recognised."
    if any(gap.what == NO_PORTS for gap in diagnosis.not_checked):
        return f"No InfiniBand port was found.{but}"
    if not diagnosis.has_evidence:
        return f"Nothing in what was read shows the state of InfiniBand.{but}"
    failing = [host.name for host in diagnosis.cluster.hosts if host.standing is Standing.FAILING]
    if 0 < len(failing) < len(diagnosis.cluster.hosts) and diagnosis.verdict is Verdict.HEALTHY:
        return f"Nothing that was read sets {fold(failing)} apart. `ibdoctor probe` tests the paths between nodes."
    incomplete = diagnosis.verdict is Verdict.UNDECIDED and not unread
    return "No InfiniBand fault in what was read" + (", but some input could not be read." if incomplete else f".{but}")


def gap_text(gap: Gap) -> str:
    return f"{gap.what}{f' on {fold(gap.hosts)}' if gap.hosts else ''}: {gap.because}"


def shared_text(finding: Finding) -> str:
    return f"All have {', '.join(f'{name} {value}' for name, value in finding.shared)}." if finding.shared else ""


def demoted_text(finding: Finding) -> str:
    return "Working nodes have this too, so it does not explain the failure." if finding.demoted else ""
