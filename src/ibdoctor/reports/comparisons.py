"""What `diff` found, as text or JSON."""

import json

from ibdoctor.model.nodesets import fold
from ibdoctor.model.peers import Change, Comparison
from ibdoctor.reports.wording import count, gap_text, printable

SCHEMA = 1
_WIDEST_COLUMN = 40


def comparison_text(comparison: Comparison) -> str:
    is_one_sided = any(name in gap.hosts for gap in comparison.not_checked for name in comparison.names)
    same = "No difference, as far as both could be read." if is_one_sided else "No difference in what was read."
    lines = _table(comparison) if comparison.changes else [same]
    lines += (printable(f"Not checked: {gap_text(gap)}.") for gap in comparison.not_checked)
    return "".join(f"{line}\n" for line in lines)


def comparison_json(comparison: Comparison) -> str:
    document = {
        "schema": SCHEMA,
        "a": comparison.names[0],
        "b": comparison.names[1],
        "differences": [
            {"what": each.what, "a": each.before, "b": each.after, "hosts": each.hosts} for each in comparison.changes
        ],
        "not_checked": [
            {"what": gap.what, "because": gap.because, "hosts": gap.hosts} for gap in comparison.not_checked
        ],
    }
    return json.dumps(document, indent=2) + "\n"


def _table(comparison: Comparison) -> list[str]:
    title = (count(len(comparison.changes), "difference"), *comparison.names, "")
    rows = [[printable(cell) for cell in row] for row in (title, *map(_row, comparison.changes))]
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _row(change: Change) -> tuple[str, str, str, str]:
    return change.what, change.before, change.after, f"on {fold(change.hosts)}" if change.hosts else ""
