"""Feeds the readers lines made of their own trigger words and of noise. Any bug that they report is a find."""

import sys

import atheris

with atheris.instrument_imports(include=["ibdoctor"]):
    from ibdoctor import diagnose_text, render
    from ibdoctor.checks.running import EVERY_CHECK, checks_in
    from ibdoctor.knowledge.signatures import GROUPS, signatures
    from ibdoctor.readers import catalog
    from tests.node import outputs

    # Modules are instrumented only if they load here.
    checks_in(EVERY_CHECK)
    for tool in catalog.tools():
        catalog.reader(tool)

HEALTHY = (outputs.ibstat(), outputs.ip(), outputs.lspci(), outputs.mlxlink(), outputs.perfquery())
PIECES = sorted(
    {anchor for tool in catalog.tools() for anchor in tool.anchors}
    | {f"\n[root@cn1 ~]# {program}\n" for program in catalog.by_program()}
    | {f"\n{each.sample}\n" for group in GROUPS for each in signatures(group)}
    | {f"{line}\n" for text in HEALTHY for line in text.split("\n")}
    | set(HEALTHY)
)


def one_input(data):
    source, text = atheris.FuzzedDataProvider(data), ""
    while source.remaining_bytes():
        piece = source.PickValueInList(PIECES)
        cut = source.ConsumeIntInRange(0, len(piece))
        noise = source.ConsumeUnicodeNoSurrogates(source.ConsumeIntInRange(0, 12))
        text += piece[:cut] + noise + piece[cut + source.ConsumeIntInRange(0, 4) :]
    diagnosis = diagnose_text(text)
    assert not [gap for gap in diagnosis.not_checked if "a bug in ibdoctor" in gap.because], (
        diagnosis.not_checked,
        text,
    )
    for name in ("text", "json", "markdown"):
        render(diagnosis, name)


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
