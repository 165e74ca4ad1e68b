"""What a history cannot speak for, and what its silence rules out."""

from collections.abc import Iterator, Sequence

from ibdoctor.checks.history.failures import Failure
from ibdoctor.model.history import COUNTERS, DISCARDS, Coverage, LinkHistory, Presence, Scope, Trouble, clock_time
from ibdoctor.model.observations import Observation, cannot_tell, rules_out
from ibdoctor.model.subjects import EVERYWHERE

_BREAK_JOBS = {Trouble.DROPS: "link.flapping", Trouble.ERRORS: "link.errors", Trouble.DOWN: "link.down"}
_LINKS_NAMED = 3
_SECONDS_OF_A_HOLE = 3600


def blind_spots(links: Sequence[LinkHistory]) -> Iterator[Observation]:
    labels_of: dict[tuple[str, str], list[str]] = {}
    for link in links:
        if reason := _hides_errors(link):
            labels_of.setdefault(("new errors", reason), []).append(link.subject.label)
        elif link.hides_congestion and link.latest.is_up:
            reason = "PortXmitWait or PortXmitDiscards has stopped at its maximum"
            labels_of.setdefault(("congestion", reason), []).append(link.subject.label)
    for (what, reason), labels in labels_of.items():
        more = f" and {len(labels) - _LINKS_NAMED:,} more" if len(labels) > _LINKS_NAMED else ""
        yield cannot_tell(f"{what} on {', '.join(labels[:_LINKS_NAMED])}{more}", EVERYWHERE, reason)


def holes(coverage: Coverage) -> Iterator[Observation]:
    first, last, window = coverage.spans[0].since, coverage.spans[-1].until, coverage.window
    if coverage.samples == 1:
        yield cannot_tell("error rates and flaps", EVERYWHERE, "they need a second sample")
    for side, time, seconds in (("before", first, first - window.since), ("after", last, window.until - last)):
        if _SECONDS_OF_A_HOLE < seconds < float("inf"):
            because = f"{coverage.source} has no samples for that part of the time asked about"
            yield cannot_tell(f"the links {side} {clock_time(time)}", EVERYWHERE, because)


def alibis(coverage: Coverage, links: Sequence[LinkHistory], failures: Sequence[Failure]) -> Iterator[Observation]:
    for failure in failures:
        moment = f"the links at {clock_time(failure.latest)}, when {failure.quote.source} has its error"
        if not failure.is_covered_by(coverage):
            yield cannot_tell(moment, EVERYWHERE, f"{coverage.source} has no samples from then")
        elif coverage.scope is not Scope.FABRIC:
            yield cannot_tell(moment, EVERYWHERE, f"{coverage.source} has only some of the links on the job's paths")
        elif len(failures) == 1 and not any(map(_hides_errors, links)):
            episodes = (episode for link in links for episode in link.episodes)
            troubles = {each.kind for each in episodes if not each.is_over or failure.meets(each)}
            alibi = "the fabric's history has none at the time of the log's error"
            yield from (
                rules_out(name, EVERYWHERE, alibi) for kind, name in _BREAK_JOBS.items() if kind not in troubles
            )


def _hides_errors(link: LinkHistory) -> str:
    if link.latest.presence is Presence.SILENT:
        return "no answer in the latest sample"
    if link.latest.is_up and link.saturated:
        return f"{' and '.join(link.saturated)} stopped at the maximum, and can count no more until a reset"
    unread = [COUNTERS[n] for n in range(DISCARDS) if any(end[n] is None for end in link.latest.counts)]
    names = "the counters" if len(unread) == DISCARDS else " and ".join(unread)
    return f"{names} could not be read" if link.latest.is_up and unread else ""
