"""A support request, ready for a forum, a ticket or an issue tracker."""

import re
from collections.abc import Iterator, Sequence

from ibdoctor import __version__
from ibdoctor.model.diagnosis import Diagnosis, Finding, Step
from ibdoctor.model.entries import Severity
from ibdoctor.reports import wording
from ibdoctor.reports.equipment import Table, equipment_tables
from ibdoctor.reports.groups import group_tables
from ibdoctor.reports.questions import open_questions
from ibdoctor.reports.quoting import Passage, passages
from ibdoctor.reports.wording import printable

_SUBJECTS = 10
_SUBJECTS_WITH_EVIDENCE = 3
_QUOTES = 12
_GAPS = 20
# Markup, and what a forum turns into a link, a mention, a list or an emoji.
_IS_ACTIVE = re.compile(r"[\\`*_\[\]<>&|~#$@]|:[\w/]|www\.|^[-+=]+$", re.IGNORECASE)


def render_markdown(diagnosis: Diagnosis) -> str:
    return "\n\n".join(filter(None, _blocks(diagnosis))) + "\n"


def _blocks(diagnosis: Diagnosis) -> Iterator[str]:
    yield f"# {_prose(wording.headline(diagnosis))}"
    yield _prose(f"Written by ibdoctor {__version__}. {wording.what_was_read(diagnosis)}")
    notes = [each for each in diagnosis.findings if each.severity is Severity.INFO and not each.past]
    found = [each for each in diagnosis.findings if not each.candidate and each not in notes]
    yield "## Findings" if found else ""
    for number, finding in enumerate(found, 1):
        yield from _finding(diagnosis, number, finding)
    candidates = (each for each in diagnosis.findings if each.candidate)
    yield from _list("Also possible", [f"{_prose(each.title)} ({_code(each.id)})" for each in candidates])
    yield from _list("Ruled out", [_prose(f"{each.title}: {each.because}.") for each in diagnosis.ruled_out])
    yield from _list("Notes", [_prose(f"{each.title}. {each.summary}") for each in notes])
    yield from _list("Next steps", list(map(_step, diagnosis.next)))
    tables = [*equipment_tables(diagnosis), *group_tables(diagnosis.cluster)]
    yield "## Hardware and software" if tables else ""
    for table in tables:
        yield from _table(table)
    yield from _list("Not yet known", [f"{each.about}: {_code(each.command)}" for each in open_questions(diagnosis)])
    yield from _list("Not checked", [_prose(wording.gap_text(gap)) for gap in diagnosis.not_checked[:_GAPS]])
    yield _more(len(diagnosis.not_checked) - _GAPS)
    yield from _list("Ignored", [_prose(f"{each.id} x{each.count}: {each.reason}") for each in diagnosis.ignored])


def _finding(diagnosis: Diagnosis, number: int, finding: Finding) -> Iterator[str]:
    yield f"### {number}. {_prose(finding.title)}"
    explains = f", explains {', '.join(map(_code, finding.explains))}" if finding.explains else ""
    yield f"**{wording.badge(finding).capitalize()}** {finding.severity.value}, {_code(finding.id)}{explains}"
    yield _prose(f"{finding.summary} {wording.shared_text(finding)} {wording.demoted_text(finding)}")
    yield "\n".join(f"- {_prose(f'{each.subject.label}: {each.detail}')}" for each in finding.instances[1:_SUBJECTS])
    yield _more(len(finding.instances) - _SUBJECTS)
    yield from map(
        _passage, passages(diagnosis.cluster, finding, subjects=_SUBJECTS_WITH_EVIDENCE, most_quotes=_QUOTES)
    )
    yield f"**Meaning.** {_prose(finding.meaning)}"
    yield f"**Fix.** {_prose(finding.fix)}"


def _passage(passage: Passage) -> str:
    """Every line starts with a mark or a number of ours, so none can end the fence."""
    width = len(str(passage.rows[-1].line))
    lines = [f"from {passage.source}" + ", for comparison" * passage.is_of_a_peer]
    for row in passage.rows:
        lines += ["  ..."] * row.follows_gap
        lines.append(f"{'>' if row.is_proof else ' '} {row.line:>{width}}  {row.text}")
    return "\n".join(["```text", *lines, "```"])


def _list(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"## {title}"
        yield "\n".join(f"- {item}" for item in items)


def _table(table: Table) -> Iterator[str]:
    rows = [table.columns, ["---"] * len(table.columns)]
    rows += ([_prose(cell).replace("|", "\\|") for cell in row] for row in table.rows)
    yield f"### {_prose(table.title)}"
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield _more(table.left_out)


def _more(number: int) -> str:
    return f"And {number:,} more." if number > 0 else ""


def _step(step: Step) -> str:
    where = f" on {_prose(step.where)}" if step.where else ""
    return f"{_code(step.command)}{where}: {_prose(step.why)}"


def _prose(text: str) -> str:
    """Text that may come from another machine. A word that could mean anything to a renderer is set as code."""
    pieces = wording.CODE_SPAN.split(printable(text).replace(" <-> ", " to "))
    pieces[::2] = (" ".join(map(_word, piece.split(" "))) for piece in pieces[::2])
    pieces[1::2] = map(_code, pieces[1::2])
    return "".join(pieces)


def _word(word: str) -> str:
    if not _IS_ACTIVE.search(word):
        return word
    core = word.rstrip(".,:;")
    return _code(core) + word[len(core) :] if core else _code(word)


def _code(text: str) -> str:
    text = printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
