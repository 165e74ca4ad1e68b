"""Which episodes of a link matter: those that go on, those in the time asked about, and those that met a job."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ibdoctor.checks.history.failures import Failure, assumptions, first_failures, job_errors
from ibdoctor.checks.history.verdicts import VERDICTS
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.history import (
    ALWAYS,
    COUNTERS,
    DISCARDS,
    Coverage,
    Episode,
    LinkHistory,
    Outcome,
    Presence,
    Scope,
    Trial,
    Trouble,
    clock_time,
    duration,
)
from ibdoctor.model.observations import Observation, cannot_tell, rules_out, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE

_BREAK_JOBS = {Trouble.DROPS: "link.flapping", Trouble.ERRORS: "link.errors", Trouble.DOWN: "link.down"}
_EPISODES_OF_A_HABIT = 3
_LINKS_NAMED = 3
_COST_OF_MEETING_THE_JOB = 1e12


def link_histories(cluster: Cluster) -> Iterator[Observation]:
    coverages = [coverage for _, coverage in cluster.all(Coverage)]
    if not coverages:
        return
    errors = job_errors(cluster)
    failures = first_failures(errors, near=coverages[0].spans[-1].until)
    yield from assumptions(errors, failures)
    is_window = any(coverage.window != ALWAYS for coverage in coverages)
    links = [link for _, link in cluster.all(LinkHistory)]
    for link in links:
        yield from _episodes(link, failures, is_window=is_window)
        yield from _habit(link)
    yield from _blind_spots(links)
    for coverage in coverages:
        yield from _what_it_covers(coverage, links, failures)


def trials(cluster: Cluster) -> Iterator[Observation]:
    for _, trial in cluster.all(Trial):
        if trial.outcome is not Outcome.TOO_EARLY:
            finding = "link.repaired" if trial.outcome is Outcome.PASS else "link.not-repaired"
            yield shows(finding, trial.subject, trial.reason, trial.quote)


def _episodes(link: LinkHistory, failures: Sequence[Failure], *, is_window: bool) -> Iterator[Observation]:
    """One for each finding: the episode that met the job, else the one that goes on, else the worst of the rest."""
    by_finding: dict[str, list[Observation]] = {}
    for episode in reversed(link.episodes):
        met = next((each for each in failures if each.meets(episode)), None)
        if met or episode.kind is not Trouble.RESTART:
            observation = _observation(episode, link, met, is_past=episode.is_over and not is_window and not met)
            if failures and not met and not observation.past:
                observation = replace(observation, detail=f"{observation.detail} That was not when the job failed.")
            by_finding.setdefault(observation.id, []).append(observation)
    for observations in by_finding.values():
        best = max(observations, key=lambda it: (it.cost >= _COST_OF_MEETING_THE_JOB, not it.past, it.stance))
        others = f" The history has {len(observations):,} such episodes." if len(observations) > 1 else ""
        yield replace(best, detail=best.detail + others)


def _observation(episode: Episode, link: LinkHistory, met: Failure | None, *, is_past: bool) -> Observation:
    verdict = VERDICTS[episode.kind](episode, link)
    stance, severity, cost, sentences = verdict.stance, verdict.severity, verdict.cost, [verdict.detail]
    if met:
        sentences.append(met.relation(episode))
        cost += _COST_OF_MEETING_THE_JOB
        if episode.kind is Trouble.DROPS:
            stance, severity = max(stance, suggests), None
    if episode.kind not in (Trouble.RESTART, Trouble.HANDOVERS):
        if episode.is_over:
            sentences.append("That is over.")
        elif episode.hindrance and link.latest.time > episode.end:
            sentences.append(f"None for {duration(link.latest.time - episode.end)}, but {episode.hindrance.value}.")
    return stance(
        verdict.finding,
        link.subject,
        " ".join(sentences),
        *episode.evidence,
        met and met.quote,
        severity=Severity.INFO if is_past else severity,
        past=is_past,
        cost=cost,
    )


def _habit(link: LinkHistory) -> Iterator[Observation]:
    """A link that drops once a week is over each drop long before the next."""
    drops = [each for each in link.episodes if each.kind is Trouble.DROPS]
    drops = [each for each in drops if VERDICTS[Trouble.DROPS](each, link).severity is not Severity.INFO]
    if len(drops) >= _EPISODES_OF_A_HABIT and (drops[-1].is_over or drops[-1].count == 1):
        usual_gap = (drops[-1].end - drops[0].end) / (len(drops) - 1)
        if link.latest.time - drops[-1].end < 2 * usual_gap:
            detail = (
                f"It has dropped on {len(drops):,} occasions since {clock_time(drops[0].start)}, "
                f"about every {duration(usual_gap)}; the last was at {clock_time(drops[-1].end)}."
            )
            proof = (each.evidence[-1] for each in drops[-_EPISODES_OF_A_HABIT:])
            yield suggests("link.flapping", link.subject, detail, *proof, severity=Severity.WARNING)


def _blind_spots(links: Sequence[LinkHistory]) -> Iterator[Observation]:
    by_reason: dict[str, list[str]] = {}
    for link in links:
        if reason := _blind_spot(link):
            by_reason.setdefault(reason, []).append(link.subject.label)
    for reason, labels in by_reason.items():
        more = f" and {len(labels) - _LINKS_NAMED:,} more" if len(labels) > _LINKS_NAMED else ""
        yield cannot_tell(f"new errors on {', '.join(labels[:_LINKS_NAMED])}{more}", EVERYWHERE, reason)


def _blind_spot(link: LinkHistory) -> str:
    if link.latest.presence is Presence.SILENT:
        return "no answer in the latest sample"
    if link.latest.is_up and link.saturated:
        return f"{' and '.join(link.saturated)} stopped at the maximum, and can count no more until a reset"
    unread = [COUNTERS[n] for n in range(DISCARDS) if any(end[n] is None for end in link.latest.counts)]
    names = "the counters" if len(unread) == DISCARDS else " and ".join(unread)
    return f"{names} could not be read" if link.latest.is_up and unread else ""


def _what_it_covers(
    coverage: Coverage, links: Sequence[LinkHistory], failures: Sequence[Failure]
) -> Iterator[Observation]:
    if coverage.samples == 1:
        yield cannot_tell("error rates and flaps", EVERYWHERE, "they need a second sample")
    for failure in failures:
        moment = f"the links at {clock_time(failure.time)}, when {failure.quote.source} has its error"
        if not failure.is_covered_by(coverage):
            yield cannot_tell(moment, EVERYWHERE, f"{coverage.source} has no samples from then")
        elif coverage.scope is not Scope.FABRIC:
            yield cannot_tell(moment, EVERYWHERE, f"{coverage.source} has only some of the links on the job's paths")
        elif len(failures) == 1 and not any(map(_blind_spot, links)):
            episodes = (episode for link in links for episode in link.episodes)
            troubles = {each.kind for each in episodes if not each.is_over or failure.meets(each)}
            alibi = f"the history of {coverage.links:,} links has none at the time of the log's error"
            yield from (
                rules_out(name, EVERYWHERE, alibi) for kind, name in _BREAK_JOBS.items() if kind not in troubles
            )


CHECKS = (link_histories, trials)
