"""Makes one finding of one fault, however many subjects it has."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from ibdoctor.knowledge.templates import fill_command
from ibdoctor.model.diagnosis import Confidence, Finding
from ibdoctor.model.entries import Entry, Severity
from ibdoctor.model.evidence import unique_lines
from ibdoctor.model.nodesets import fold
from ibdoctor.model.observations import Observation, Stance
from ibdoctor.model.subjects import EVERYWHERE, UNNAMED, Place, Subject
from ibdoctor.reasoning.places import PlaceIndex

_CONFIDENCES = {Stance.SHOWS: Confidence.PROVEN, Stance.SUGGESTS: Confidence.LIKELY}
_LONGEST_NODE_SET = 120
_MOST_QUOTES_OF_A_SUBJECT = 6


def findings_of(finding: str, entry: Entry, observations: Iterable[Observation]) -> list[Finding]:
    """Subjects stay in separate findings where they differ in how sure or how grave the fault is."""
    groups: dict[tuple[Stance, Severity, bool], list[Observation]] = {}
    for each in _strongest_per_subject(observations):
        groups.setdefault((each.stance, _severity(each, entry), each.past), []).append(each)
    return [
        finding_from(finding, entry, sorted(instances, key=lambda each: -each.cost), severity)
        for (_, severity, _), instances in groups.items()
    ]


def finding_from(finding: str, entry: Entry, instances: Sequence[Observation], severity: Severity) -> Finding:
    first = instances[0]
    shared = [trait for trait in first.subject.traits if all(trait in each.subject.traits for each in instances)]
    return Finding(
        id=finding,
        title=entry.title,
        severity=severity,
        confidence=_CONFIDENCES.get(first.stance, Confidence.POSSIBLE),
        summary=_summary(entry, instances),
        meaning=entry.meaning,
        fix=first.fix or fill_command(entry.fix, blanks(first)),
        instances=tuple(instances),
        shared=tuple(shared) if len(instances) > 1 else (),
        candidate=first.stance is Stance.ALLOWS,
        past=first.past,
    )


def blanks(observation: Observation) -> Mapping[str, object]:
    place = observation.subject.places[0]
    known = {
        "host": place.node if place.is_named_host else "",
        "device": place.device,
        "port": place.port or "",
        "interface": place.interface,
        "pci_address": place.device if ":" in place.device else "",
    }
    return {**known, **observation.values}


def _strongest_per_subject(observations: Iterable[Observation]) -> list[Observation]:
    """A weaker or vaguer word on the same thing adds its evidence, and no new subject."""
    kept: list[Observation] = []
    exact: dict[tuple[Place, ...], int] = {}
    index: PlaceIndex[int] = PlaceIndex()
    for each in sorted(observations, key=lambda each: (each.past, -each.stance, -_precision(each.subject))):
        position = exact.get(each.subject.places)
        if position is None:
            position = next((n for n in index.touching(each.subject) if _is_covered(each, kept[n])), None)
        if position is None:
            exact[each.subject.places] = len(kept)
            index.add(each.subject, len(kept))
            kept.append(each)
        else:
            kept[position] = _absorb(kept[position], each)
    return kept


def _is_covered(later: Observation, kept: Observation) -> bool:
    interfaces = {place.interface for each in (later, kept) for place in each.subject.places} - {""}
    return len(interfaces) < 2 and (later.stance < kept.stance or _precision(later.subject) < _precision(kept.subject))


def _absorb(kept: Observation, other: Observation) -> Observation:
    evidence = unique_lines((*kept.evidence, *other.evidence))[: max(len(kept.evidence), _MOST_QUOTES_OF_A_SUBJECT)]
    repeats = (
        other.count
        if other.stance is kept.stance and other.detail == kept.detail and evidence[:1] != other.evidence[:1]
        else 0
    )
    subject = other.subject if _precision(other.subject) > _precision(kept.subject) else kept.subject
    return replace(
        kept, subject=subject, evidence=evidence, values={**other.values, **kept.values}, count=kept.count + repeats
    )


def _precision(subject: Subject) -> int:
    return sum(bool(part) for place in subject.places for part in (not place.is_anywhere, place.device, place.port))


def _severity(observation: Observation, entry: Entry) -> Severity:
    severity = observation.severity or entry.severity
    if observation.past and severity is not Severity.INFO:
        return Severity.WARNING if entry.lasting else Severity.INFO
    return severity


def _summary(entry: Entry, instances: Sequence[Observation]) -> str:
    first = instances[0]
    detail = first.detail or f"{entry.title}."
    if first.count > 1:
        detail += f" Seen {first.count:,} times."
    if first.subject.label not in (EVERYWHERE.label, UNNAMED):
        detail = f"{first.subject.label}: {detail}"
    if len(instances) > 1:
        hosts = [place.node for each in instances for place in each.subject.places if place.is_named_host]
        count = len(set(hosts))
        folded = fold(hosts) if count > 1 else ""
        nodes = f" on {count:,} nodes" if len(folded) > _LONGEST_NODE_SET else folded and f" on {folded}"
        detail += f" {len(instances):,} in all{nodes}."
    return f"In the past: {detail}" if first.past else detail
