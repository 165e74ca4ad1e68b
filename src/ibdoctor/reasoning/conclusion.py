"""The steps of reasoning, in order."""

from collections.abc import Iterable, Sequence
from functools import partial

from ibdoctor.knowledge.findings import entry
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Diagnosis, Finding, RuledOut
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Gap, merged_gaps
from ibdoctor.model.observations import Observation, Stance
from ibdoctor.model.subjects import Subject
from ibdoctor.reasoning.candidates import Candidates
from ibdoctor.reasoning.causes import CauseGraph, Entries
from ibdoctor.reasoning.demotion import demote_shared_faults
from ibdoctor.reasoning.ignoring import IgnoreList
from ibdoctor.reasoning.merging import findings_of
from ibdoctor.reasoning.next_steps import beyond_a_snapshot, next_steps, with_steps
from ibdoctor.reasoning.places import PlaceIndex
from ibdoctor.reasoning.ranking import rank
from ibdoctor.reasoning.traits import with_telling_traits


def conclude(cluster: Cluster, observations: Iterable[Observation], failures: Sequence[Gap] = ()) -> Diagnosis:
    entries = partial(entry, site=cluster.site)
    ignored = IgnoreList(cluster.site.ignore)
    by_stance: dict[Stance, list[Observation]] = {stance: [] for stance in Stance}
    for observation in ignored.filter(observations):
        by_stance[observation.stance].append(observation)
    refuted: dict[str, PlaceIndex[None]] = {}
    for observation in by_stance[Stance.RULES_OUT]:
        refuted.setdefault(observation.id, PlaceIndex()).add(observation.subject, None)

    def is_excluded(finding: str, subject: Subject) -> bool:
        return (finding in refuted and refuted[finding].touches(subject)) or bool(ignored.rule_for(finding, subject))

    # Evidence against outweighs a suggestion, and never a proof.
    def standing(*stances: Stance) -> list[Observation]:
        return [each for stance in stances for each in by_stance[stance] if not is_excluded(each.id, each.subject)]

    def merged(evidence: Iterable[Observation]) -> list[Finding]:
        return [found for name, group in _by_id(evidence).items() for found in findings_of(name, entries(name), group)]

    found = merged((*by_stance[Stance.SHOWS], *standing(Stance.SUGGESTS, Stance.HINTS)))
    graph = CauseGraph(demote_shared_faults(found, cluster, entries), entries)
    candidates = Candidates(graph, merged(standing(Stance.ALLOWS)), entries, is_excluded)
    findings = with_steps(with_telling_traits(rank(graph, candidates, cluster, entries), cluster), cluster, entries)
    return Diagnosis(
        findings=tuple(findings),
        ruled_out=_ruled_out(by_stance[Stance.RULES_OUT], findings, entries),
        next=next_steps(findings) or beyond_a_snapshot(findings, cluster),
        not_checked=(*merged_gaps((*cluster.gaps, *_gaps(by_stance[Stance.CANNOT_TELL]))), *failures),
        ignored=ignored.counts(),
        cluster=cluster,
    )


def _by_id(observations: Iterable[Observation]) -> dict[str, list[Observation]]:
    groups: dict[str, list[Observation]] = {}
    for observation in observations:
        groups.setdefault(observation.id, []).append(observation)
    return groups


def _ruled_out(
    refutations: Iterable[Observation], findings: Sequence[Finding], entries: Entries
) -> tuple[RuledOut, ...]:
    """Only what bears on a fault that was found: every healthy port rules out dozens of things."""
    faults = [each for each in findings if each.severity is not Severity.INFO and not each.candidate]
    troubled = PlaceIndex((each.subject, None) for finding in faults for each in finding.instances)
    causes = [cause for finding in faults for cause in entries(finding.id).causes]
    present = {finding.id for finding in findings}
    families = {finding.id.partition(".")[0] for finding in faults}
    tempting = (each for each in refutations if each.id in causes or each.id.partition(".")[0] in families)
    relevant = _by_id(each for each in tempting if each.id not in present and troubled.touches(each.subject))
    relevant = {name: each for name, each in relevant.items() if entries(name).severity is not Severity.INFO}
    order = sorted(relevant, key=lambda name: causes.index(name) if name in causes else len(causes))
    return tuple(
        RuledOut(
            name,
            entries(name).title,
            tuple(dict.fromkeys(each.subject for each in relevant[name])),
            relevant[name][0].detail,
        )
        for name in order
    )


def _gaps(undecided: Iterable[Observation]) -> Iterable[Gap]:
    for each in undecided:
        yield Gap(each.id, each.detail, tuple(place.node for place in each.subject.places if place.is_named_host))
