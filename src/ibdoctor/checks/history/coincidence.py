"""Whether a link that was lost as a job failed is the reason, or one of the many that a large fabric loses."""

from collections.abc import Sequence

from ibdoctor.checks.history.failures import Failure, JobLogs, short_name
from ibdoctor.model.history import Coverage, Episode, LinkHistory, Trouble

LOSSES = (Trouble.DROPS, Trouble.RESTART)
_VAGUE_SECONDS = 7200
_MOST_CHANCE = 0.2


class Coincidence:
    def __init__(self, logs: JobLogs, links: Sequence[LinkHistory], coverage: Coverage) -> None:
        self._hosts = logs.hosts
        losses = [(link, each) for link in links if logs.failures for each in link.episodes if each.kind in LOSSES]
        met = [link for link, episode in losses if any(failure.meets(episode) for failure in logs.failures)]
        self._has_a_better_suspect = any(map(self._is_the_jobs, met))
        self._others_a_second = (len(losses) - 1) / max(1, coverage.spans[-1].until - coverage.spans[0].since)

    def is_telling(self, link: LinkHistory, episode: Episode, failure: Failure) -> bool:
        leeway = failure.leeway(episode)
        if leeway > _VAGUE_SECONDS:
            return False
        if self._is_the_jobs(link) or not _hosts_of(link):
            return True
        return not self._has_a_better_suspect and leeway * self._others_a_second < _MOST_CHANCE

    def caveat(self, link: LinkHistory) -> str:
        hosts = _hosts_of(link)
        return f"Check that {hosts[0]} ran the job." if hosts and not self._is_the_jobs(link) else ""

    def _is_the_jobs(self, link: LinkHistory) -> bool:
        return not self._hosts.isdisjoint(map(short_name, _hosts_of(link)))


def _hosts_of(link: LinkHistory) -> list[str]:
    return [place.node for place in link.subject.places if not place.is_switch]
