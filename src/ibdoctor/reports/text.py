"""The answer for a terminal: one screen, unless everything is asked for."""

from collections.abc import Sequence

from ibdoctor.model.diagnosis import Confidence, Diagnosis, Finding, RuledOut, Step, Verdict
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Quote
from ibdoctor.reports import wording
from ibdoctor.reports.terminal import Page
from ibdoctor.reports.wording import printable

_BADGE_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.INFO: "bold green"}
_QUOTES = 4
_SUBJECTS = 3
_RULED_OUT = 3
_OTHER_FINDINGS = 4
_GAPS = 3
_SCREEN_LINES = 36


def render_text(diagnosis: Diagnosis, *, verbose: bool = False, colour: bool = False, width: int = 100) -> str:
    page = Page(width)
    faults = [each for each in diagnosis.findings if each.severity is not Severity.INFO]
    if not faults:
        page.paragraph(
            wording.headline(diagnosis), style="bold green" if diagnosis.verdict is Verdict.HEALTHY else "bold"
        )
        if not diagnosis.has_evidence and not any(gap.requested for gap in diagnosis.not_checked):
            page.paragraph(wording.WHAT_TO_PASTE)
    left_out = _everything(page, diagnosis) if verbose else _one_screen(page, diagnosis, faults)
    _footer(page, diagnosis, left_out, verbose=verbose)
    return page.render(colour=colour)


def _one_screen(page: Page, diagnosis: Diagnosis, faults: Sequence[Finding]) -> Sequence[Finding]:
    """Returns the findings that did not fit."""
    others = [each for each in diagnosis.findings if not each.candidate]
    if faults:
        top = faults[0]
        story = {top.id, *top.explains}
        symptoms = [each for each in faults if each.id in top.explains]
        rivals = [each for each in faults[1:] if each not in symptoms and _is_rival(each, top, story)]
        _finding(page, top, _QUOTES, _SUBJECTS)
        for index, symptom in enumerate(symptoms[:2]):
            page.labelled("" if index else "Explains", f"{symptom.summary} ({symptom.id})", most_lines=2)
        for index, rival in enumerate(rivals[:_OTHER_FINDINGS]):
            page.labelled("" if index else "Also possible", f"{rival.title} ({rival.id})")
        steps = [
            step for step in diagnosis.next if step.tests in story or any(step.tests == each.id for each in rivals)
        ]
        # A probe or a watch often settles it where the first command, which needs no ibdoctor, only narrows it.
        own = [step for step in steps if step.command.startswith(("ibdoctor probe", "ibdoctor watch"))]
        _conclusions(page, diagnosis.ruled_out, list(dict.fromkeys(steps[:1] + own[:1])), _RULED_OUT)
        page.labelled("Fix", top.fix)
        others = [
            each
            for each in others
            if each is not top and each not in symptoms[:2] and each not in rivals[:_OTHER_FINDINGS]
        ]
    else:
        _conclusions(page, (), diagnosis.next)
    shown = 0
    for finding in others[:_OTHER_FINDINGS]:
        if len(page.lines) > _SCREEN_LINES - 10:
            break
        _finding(page, finding, quotes=1, subjects=0, most_lines=2)
        if finding.severity is not Severity.INFO:
            page.labelled("Fix", finding.fix, most_lines=3)
        elif not faults and not finding.past:
            page.paragraph(finding.meaning, indent=2)
        shown += 1
    return others[shown:]


def _is_rival(finding: Finding, top: Finding, story: set[str]) -> bool:
    if finding.confidence is not Confidence.POSSIBLE:
        return False
    return not story.isdisjoint(finding.explains) or finding.evidence[:1] == top.evidence[:1]


def _everything(page: Page, diagnosis: Diagnosis) -> Sequence[Finding]:
    for finding in diagnosis.findings:
        _finding(page, finding, quotes=None, subjects=None)
        page.labelled("Meaning", finding.meaning)
        page.labelled("Explains", ", ".join(finding.explains))
        page.labelled("Fix", finding.fix)
    page.blank()
    _conclusions(page, diagnosis.ruled_out, diagnosis.next)
    return ()


def _finding(
    page: Page, finding: Finding, quotes: int | None, subjects: int | None, most_lines: int | None = 5
) -> None:
    page.blank()
    badge = wording.badge(finding)
    title = page.shortened(finding.title, len(badge) + len(finding.id) + 4)
    gap = " " * max(2, page.width - len(badge) - len(title) - len(finding.id) - 2)
    page.line((badge, _BADGE_STYLES[finding.severity]), (f"  {title}", "bold"), (gap + printable(finding.id), "dim"))
    page.paragraph(finding.summary, indent=2, most_lines=None if quotes is None else most_lines)
    page.paragraph(f"{wording.shared_text(finding)} {wording.demoted_text(finding)}", indent=2)
    details = {finding.instances[0].detail}
    for each in finding.instances[1:][:subjects]:
        if subjects is None or each.detail not in details or len(each.subject.places) > 1:
            page.paragraph(f"{each.subject.label}: {each.detail}", indent=2, most_lines=subjects and 1)
    for quote in (finding.evidence if quotes is None else finding.instances[0].evidence)[:quotes]:
        _quote(page, quote, whole=quotes is None)


def _quote(page: Page, quote: Quote, *, whole: bool) -> None:
    source = printable(quote.source if whole else quote.source.rpartition("/")[2][-30:])
    page.hanging((f"    {source}:{quote.line}  ", "dim"), quote.text, "cyan", most_lines=None if whole else 2)


def _conclusions(page: Page, ruled_out: Sequence[RuledOut], steps: Sequence[Step], most: int | None = None) -> None:
    by_reason: dict[str, list[str]] = {}
    for each in ruled_out:
        by_reason.setdefault(each.because, []).append(each.id)
    for index, (because, names) in enumerate(list(by_reason.items())[:most]):
        page.labelled("" if index else "Ruled out", f"{', '.join(names)}: {because}")
    for index, step in enumerate(steps):
        page.command("" if index else "Next", step.command)
        page.labelled("", f"on {step.where}: {step.why}" if step.where else step.why, "dim")


def _footer(page: Page, diagnosis: Diagnosis, left_out: Sequence[Finding], *, verbose: bool) -> None:
    page.blank()
    most_lines = None if verbose else 2
    unread = len({host for gap in diagnosis.not_checked if gap.requested for host in gap.hosts})
    if unread and any(each.severity is not Severity.INFO for each in diagnosis.findings):
        page.paragraph(f"{wording.count(unread, 'node')} could not be checked.", style="bold")
    page.paragraph(wording.what_was_read(diagnosis), style="dim", most_lines=most_lines)
    gaps = diagnosis.not_checked[: None if verbose else _GAPS]
    for gap in gaps:
        page.paragraph(
            f"Not checked: {wording.gap_text(gap)}.", style="yellow" if gap.requested else "dim", most_lines=most_lines
        )
    if diagnosis.ignored:
        ignored = "; ".join(f"{each.id} x{each.count} ({each.reason})" for each in diagnosis.ignored)
        page.paragraph(f"Ignored: {ignored}.", style="dim", most_lines=most_lines)
    if more := len(left_out) + len(diagnosis.not_checked) - len(gaps):
        alarms = ", ".join(dict.fromkeys(each.id for each in left_out if each.is_alarm))
        among = f", including {alarms}" if alarms else ""
        page.paragraph(f"{more:,} more with -v{among}.", style="bold" if alarms else "dim", most_lines=2)
    while page.lines and not page.lines[-1]:
        page.lines.pop()
