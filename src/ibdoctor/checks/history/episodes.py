"""Which episodes of a link matter: those that go on, those in the time asked about, and those that met a job."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ibdoctor.checks.history.coincidence import LOSSES, Coincidence
from ibdoctor.checks.history.coverage import alibis, blind_spots, holes
from ibdoctor.checks.history.failures import Failure, JobLogs
from ibdoctor.checks.history.verdicts import VERDICTS
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.history import ALWAYS, Coverage, Episode, LinkHistory, Outcome, Trial, Trouble, clock_time, duration
from ibdoctor.model.observations import Observation, hints, shows, suggests

_EPISODES_OF_A_HABIT = 3
_COST_OF_MEETING_THE_JOB = 1e12


def link_histories(cluster: Cluster) -> Iterator[Observation]:
    coverages = [coverage for _, coverage in cluster.all(Coverage)]
    if not coverages:
        return
    logs, links = JobLogs(cluster, coverages[0]), [link for _, link in cluster.all(LinkHistory)]
    coincidence = Coincidence(logs, links, coverages[0])
    yield from logs.assumptions()
    for link in links:
        yield from _episodes(link, logs.failures, coincidence, is_window=coverages[0].window != ALWAYS)
        yield from _habit(link)
    yield from blind_spots(links)
    for coverage in coverages:
        yield from holes(coverage)
        yield from alibis(coverage, links, logs.failures)


def trials(cluster: Cluster) -> Iterator[Observation]:
    for _, trial in cluster.all(Trial):
        if trial.outcome is not Outcome.TOO_EARLY:
            finding = "link.repaired" if trial.outcome is Outcome.PASS else "link.not-repaired"
            yield shows(finding, trial.subject, trial.reason, trial.quote)


def _episodes(
    link: LinkHistory, failures: Sequence[Failure], coincidence: Coincidence, *, is_window: bool
) -> Iterator[Observation]:
    """One for each finding: the episode that met the job, else the one that goes on, else the worst of the rest."""
    by_finding: dict[str, list[Observation]] = {}
    for episode in reversed(link.episodes):
        if met := next((each for each in failures if each.meets(episode)), None):
            observation = _with_the_job(episode, link, met, coincidence)
        elif episode.kind is Trouble.RESTART and not is_window:
            continue
        else:
            observation = _alone(episode, link, is_past=episode.is_over and not is_window)
            if failures and not observation.past:
                observation = replace(observation, detail=f"{observation.detail} That was not when the job failed.")
        by_finding.setdefault(observation.id, []).append(observation)
    for observations in by_finding.values():
        best = max(observations, key=lambda it: (it.cost >= _COST_OF_MEETING_THE_JOB, not it.past, it.stance))
        others = f" The history has {len(observations):,} such episodes." if len(observations) > 1 else ""
        yield replace(best, detail=best.detail + others)


def _alone(episode: Episode, link: LinkHistory, *, is_past: bool) -> Observation:
    observation = _observation(episode, link)
    if is_past or episode.kind is Trouble.RESTART:
        return replace(observation, severity=Severity.INFO, past=is_past)
    quiet, is_news = link.latest.time - episode.end, observation.severity is not Severity.INFO
    if episode.hindrance and quiet > 0 and is_news:
        remark = f"None for {duration(quiet)}, but {episode.hindrance.value}."
        return replace(observation, detail=f"{observation.detail} {remark}")
    return observation


def _with_the_job(episode: Episode, link: LinkHistory, failure: Failure, coincidence: Coincidence) -> Observation:
    own = _observation(episode, link)
    stance, severity = own.stance, own.severity
    if episode.kind in LOSSES and episode.count == 1:
        is_telling = coincidence.is_telling(link, episode, failure)
        stance, severity = (suggests, None) if is_telling else (hints, Severity.WARNING)
    return replace(
        own,
        stance=stance,
        severity=severity,
        detail=" ".join(filter(None, (own.detail, failure.relation(episode), coincidence.caveat(link)))),
        evidence=(*own.evidence, failure.quote),
        cost=own.cost + _COST_OF_MEETING_THE_JOB,
    )


def _observation(episode: Episode, link: LinkHistory) -> Observation:
    it = VERDICTS[episode.kind](episode, link)
    host = next((place for place in link.subject.places if place.is_named_host), None)
    values = {"host": host.node, "device": host.device} if host else {}
    return it.stance(
        it.finding, link.subject, it.detail, *episode.evidence, severity=it.severity, cost=it.cost, values=values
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
            proof = (each.evidence[0] for each in drops[-_EPISODES_OF_A_HABIT:])
            yield suggests("link.flapping", link.subject, detail, *proof, severity=Severity.WARNING)


CHECKS = (link_histories, trials)
