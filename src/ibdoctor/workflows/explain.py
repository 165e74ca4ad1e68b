"""Says what an id, a message, a counter, an mlxlink opcode or a part number means."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ibdoctor.knowledge import hardware
from ibdoctor.knowledge.counters import LIMITS
from ibdoctor.knowledge.findings import entry, known_ids
from ibdoctor.knowledge.signatures import GROUPS, signatures
from ibdoctor.model.entries import Explanation
from ibdoctor.model.events import Event
from ibdoctor.model.site import Site
from ibdoctor.readers.collected.sysfs_adapters import COUNTER_FILES
from ibdoctor.workflows.diagnose import NO_SITE, diagnose_text

_OPCODE = re.compile(r"(?:(?:mlxlink|status|opcode)\W*)*(\d{1,4})", re.IGNORECASE)
_MOST_SAMPLES = 3
_OPCODE_SOURCE = "mstflint's register description; NVIDIA MLNX-OS manual"


def explain(query: str, *, site: Site = NO_SITE) -> list[Explanation]:
    """Returns nothing for what the knowledge base does not know."""
    query = query.strip()
    ids = known_ids() | site.finding.keys()
    if query.lower() in ids:
        return [_finding(query.lower(), site)]
    return (
        list(_opcode(query, site))
        or list(_counter(query, site))
        or list(_message(query, site))
        or list(_part(query, site))
        or list(_fragment(query, site))
    )


def similar_ids(query: str) -> list[str]:
    from difflib import get_close_matches

    containing = sorted(each for each in known_ids() if query.lower() in each)
    return containing or get_close_matches(query[:100].lower(), known_ids())


def _finding(name: str, site: Site, note: str = "") -> Explanation:
    known = entry(name, site)
    return Explanation(name, known.title, known.source, note, known)


def _opcode(query: str, site: Site) -> Iterator[Explanation]:
    if (number := _OPCODE.fullmatch(query)) and (opcode := hardware.opcodes().get(int(number[1]))):
        yield Explanation(f"mlxlink opcode {number[1]}", opcode.meaning[0].upper() + opcode.meaning[1:], _OPCODE_SOURCE)
        if finding := opcode.shows or opcode.suggests:
            yield _finding(finding, site)


def _counter(query: str, site: Site) -> Iterator[Explanation]:
    asked = COUNTER_FILES.get(f"counters/{query.lower()}", query).lower()
    for name, limits in LIMITS.items():
        if asked in (name.lower(), name.lower().removesuffix("counter")):
            pace = f", at over {limits.per_hour:g} an hour" if limits.per_hour else ""
            note = f"{name} points to this when it grows by {limits.least_growth} or more between two readings{pace}."
            yield _finding(limits.finding, site, note)


def _message(query: str, site: Site) -> Iterator[Explanation]:
    diagnosis = diagnose_text(query, site=site)
    if diagnosis.cluster.tools:
        notes = {each.id: each.instances[0].detail for each in reversed(diagnosis.findings) if not each.candidate}
        yield from (_finding(name, site, note) for name, note in reversed(notes.items()))
        for _, event in diagnosis.cluster.all(Event) if not notes else ():
            signature = event.signature
            yield Explanation(signature.text, "By itself, this message shows no fault", signature.source)
            yield from (
                _finding(name, site, "Repeated, or with other evidence, it points to this.")
                for name in signature.findings
            )


def _fragment(query: str, site: Site) -> Iterator[Explanation]:
    """People search with a few words of a message, so its sample stands in for the rest."""
    words = " ".join(query.lower().split())
    known = (*site.signature, *(each for group in GROUPS for each in signatures(group)))
    is_specific = " " in words or words.count("_") > 1
    samples = [
        each.sample for each in known if is_specific and (words in each.sample.lower() or each.text.lower() in words)
    ]
    found = (each for sample in samples[:_MOST_SAMPLES] for each in _message(sample, site))
    yield from {each.name: replace(each, note="") for each in found}.values()


def _part(query: str, site: Site) -> Iterator[Explanation]:
    if family := hardware.cable_family(query):
        speeds = "Not an InfiniBand part." if family.ethernet_only else f"InfiniBand up to {max(family.speeds).name}."
        yield Explanation(family.prefix, family.name, family.source, speeds)
        if family.ethernet_only:
            yield _finding("cable.ethernet-only", site)
        return
    part_id = re.fullmatch(r"(?:MT)?(\d{4,5})", query, re.IGNORECASE)
    chip = hardware.chip_with_id(int(part_id[1])) if part_id else None
    chip = chip or hardware.chip_named(query, [*hardware.adapter_chips(), *hardware.switch_chips()])
    if chip:
        speeds = ", ".join(chip.infiniband) or "none listed"
        kind = f"adapter, driver {chip.driver}" if chip.driver else "switch chip"
        yield Explanation(chip.name, kind.capitalize(), chip.source, f"InfiniBand speeds: {speeds}.")
