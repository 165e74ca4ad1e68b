"""When a job failed by its own log, on the history's clock."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.events import Event, Sighting
from ibdoctor.model.evidence import Clock, Moment, Quote, Value
from ibdoctor.model.history import ALWAYS, Coverage, Episode, LogContext, Trouble, clock_time, duration
from ibdoctor.model.observations import Observation, cannot_tell
from ibdoctor.model.subjects import EVERYWHERE

_LOST_PEER = "verbs.retry-exceeded"
_FAMILIES = (_LOST_PEER, "job.", "nccl.", "mpi.", "ucx.", "nfs.", "lustre.", "ipoib.tx-timeout")
# Retries and time-outs put the message minutes after its cause; clocks that differ may put it a little before.
_LEAD_SECONDS = 600
_SKEW_SECONDS = 60


class Failure(Value, frozen=True):
    """It happened between `earliest` and `latest`, which are the same where the error has a time of its own."""

    earliest: float
    latest: float
    quote: Quote
    clock: Clock = Clock.UTC
    basis: str = ""
    """Where the time came from, if not from the error's line."""

    def meets(self, episode: Episode) -> bool:
        return episode.start <= self.latest + _SKEW_SECONDS and _last_blow(episode) >= self.earliest - _LEAD_SECONDS

    def leeway(self, episode: Episode) -> float:
        """The length of the stretch in which such an episode would have met it."""
        return self.latest - self.earliest + _LEAD_SECONDS + _SKEW_SECONDS + episode.onset - episode.start

    def is_covered_by(self, coverage: Coverage) -> bool:
        """Counters are running totals, so a pause between samples hides nothing."""
        first, last = coverage.spans[0].since, coverage.spans[-1].until
        return first <= self.earliest + _SKEW_SECONDS and self.latest <= last + _SKEW_SECONDS

    def relation(self, episode: Episode) -> str:
        if self.basis:
            return "The log's error came at about that time."
        if episode.start <= self.earliest <= episode.end:
            return "The log's error falls within that time."
        if episode.end < self.earliest:
            return f"The log's error came {duration(self.earliest - episode.end)} later."
        return f"The log's error came {duration(episode.start - self.earliest)} earlier."


def _last_blow(episode: Episode) -> float:
    """A link breaks a job by going down, not by staying down."""
    is_one_loss = episode.kind in (Trouble.DOWN, Trouble.RESTART) or (episode.kind, episode.count) == (Trouble.DROPS, 1)
    return episode.onset if is_one_loss else episode.end


class JobLogs:
    """The first error of each log, since later ones follow from it."""

    def __init__(self, cluster: Cluster, coverage: Coverage) -> None:
        errors = [(host, event) for host, event in cluster.all(Event) if _is_of(event, _FAMILIES)]
        self.hosts = {short_name(host.name) for host, _ in errors}
        self._coverage = coverage
        self._contexts = {each.line: each for _, each in cluster.all(LogContext)}
        # A job may warn of its set-up hours before it loses a peer.
        events = [event for _, event in errors]
        self._errors = [each for each in events if _is_of(each, (_LOST_PEER,))] or events
        self.failures = _first_of_each_log([it for it in map(self._failure, self._errors) if it])
        if self._errors and not self.failures and coverage.window != ALWAYS:
            first, last = coverage.spans[0].since, coverage.spans[-1].until
            self.failures = [Failure(first, last, self._errors[0].quote, basis="the time that you gave was taken")]

    def assumptions(self) -> Iterator[Observation]:
        if self._errors and not self.failures:
            detail = "they have no time of day, so they were not matched with the history; give --since and --until"
            if context := self._contexts.get(self._errors[0].quote):
                detail += f" (the log was last written at {clock_time(context.modified)})"
            yield cannot_tell("the log's errors", EVERYWHERE, detail)
        for failure in self.failures:
            source = failure.quote.source
            if failure.basis:
                detail = f"its line has none, so {failure.basis}"
                yield cannot_tell(f"the exact time of the error in {source}", EVERYWHERE, detail)
            if failure.clock is not Clock.UTC:
                local = datetime.fromtimestamp(failure.latest).astimezone()
                year = f" in {local.year}" if failure.clock is Clock.LOCAL_NO_YEAR else ""
                detail = f"it names none, so its times were taken as {local:%Z (%z)}{year}; set TZ if that is wrong"
                yield cannot_tell(f"the time zone of {source}", EVERYWHERE, detail)

    def _failure(self, error: Event) -> Failure | None:
        if own := self._timed([error.first]):
            return Failure(min(own), min(own), error.quote, _clock(own))
        context = self._contexts.get(error.quote)
        around = self._timed([context.before, context.after]) if context else {}
        if context is None or not around:
            return None
        lines = " and ".join(str(each.quote.line) for each in around.values())
        basis = f"the time of line {lines} was taken" if len(around) == 1 else f"it was put between lines {lines}"
        earliest = min(around) - (0 if context.before else _LEAD_SECONDS)
        latest = max(around) + (0 if context.after else _LEAD_SECONDS)
        return Failure(earliest, latest, error.quote, _clock(around), basis)

    def _timed(self, sightings: Sequence[Sighting | None]) -> dict[float, Sighting]:
        near = self._coverage.spans[-1].until
        return {time: each for each in sightings if each and each.time and (time := _epoch(each.time, near))}


def short_name(host: str) -> str:
    return host.partition(".")[0].lower()


def _is_of(event: Event, families: tuple[str, ...]) -> bool:
    return any(name.startswith(families) for name in event.signature.findings)


def _first_of_each_log(failures: Sequence[Failure]) -> list[Failure]:
    last_first = sorted(failures, key=lambda each: each.latest, reverse=True)
    return list({each.quote.source: each for each in last_first}.values())


def _clock(sightings: Mapping[float, Sighting]) -> Clock:
    """The one that needs an assumption, if any does."""
    clocks = (each.time.clock for each in sightings.values() if each.time)
    return next((clock for clock in clocks if clock is not Clock.UTC), Clock.UTC)


def _epoch(moment: Moment, near: float) -> float | None:
    """`near` supplies the year where a log has none."""
    if moment.clock is Clock.UPTIME:
        return None
    try:
        written = datetime.fromtimestamp(moment.seconds, UTC)
        if moment.clock is Clock.UTC:
            return written.timestamp()
        if moment.clock is Clock.LOCAL:
            return written.replace(tzinfo=None).timestamp()
        time = written.replace(year=datetime.fromtimestamp(near).year, tzinfo=None)
        is_from_last_year = time.timestamp() > near + 180 * 86400
        return time.replace(year=time.year - is_from_last_year).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
