"""What `explain` prints, and the reference page of findings."""

import json
from collections.abc import Sequence
from itertools import groupby

from ibdoctor.knowledge.findings import entry, known_ids, layer
from ibdoctor.knowledge.templates import fill
from ibdoctor.model.entries import Explanation
from ibdoctor.reports.terminal import Page
from ibdoctor.reports.wording import printable


def explanations_text(explanations: Sequence[Explanation], *, colour: bool = False, width: int = 100) -> str:
    page = Page(width)
    for each in explanations:
        page.blank()
        page.line((printable(each.name), "bold cyan"), (f"  {printable(each.title)}", "bold"))
        page.paragraph(each.note, indent=2)
        if each.entry:
            page.paragraph(each.entry.meaning, indent=2)
            page.labelled("Severity", each.entry.severity.value)
            page.labelled("Causes", ", ".join(each.entry.causes))
            for index, test in enumerate(each.entry.tests):
                page.command("" if index else "To decide", fill(test.command, {}))
                page.labelled("", test.why, "dim")
            page.labelled("Fix", fill(each.entry.fix, {}))
        page.labelled("Source", each.source, "dim")
    return page.render(colour=colour)


def explanations_json(explanations: Sequence[Explanation]) -> str:
    import msgspec

    return json.dumps(msgspec.to_builtins(explanations), indent=2) + "\n"


def reference_page() -> str:
    lines = [
        "# Findings",
        "",
        "`make docs` writes this page from the knowledge base. `ibdoctor explain ID` prints one entry.",
    ]
    ids = sorted(known_ids(), key=lambda name: (layer(name), name))
    for family, names in groupby(ids, key=lambda name: name.partition(".")[0]):
        lines += ["", f"## {family}"]
        for name in names:
            each = entry(name)
            lines += ["", f"### {name}", "", f"**{each.title}** ({each.severity.value}). {each.meaning}", ""]
            if each.causes:
                lines.append("- Causes: " + ", ".join(f"[{cause}](#{cause.replace('.', '')})" for cause in each.causes))
            lines += (f"- To decide: `{fill(test.command, {})}`: {test.why}" for test in each.tests)
            lines += [f"- Fix: {fill(each.fix, {})}", f"- Source: {each.source}"]
    return "\n".join(lines) + "\n"
