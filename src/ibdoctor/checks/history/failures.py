"""When a job failed by its own log, on the history's clock."""

from collections.abc import Iterator
from datetime import UTC, datetime

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import Clock, Moment, Quote, Value
from ibdoctor.model.history import Coverage, Episode, duration
from ibdoctor.model.observations import Observation, cannot_tell
from ibdoctor.model.subjects import EVERYWHERE

_FAMILIES = ("verbs.retry-exceeded", "job.", "nccl.", "mpi.", "ucx.", "nfs.", "lustre.", "ipoib.tx-timeout")
# Retries and time-outs put the message minutes after its cause; clocks that differ may put it a little before.
_LEAD_SECONDS = 600
_SKEW_SECONDS = 60


class Failure(Value, frozen=True):
    time: float
    quote: Quote
    clock: Clock

    def meets(self, episode: Episode) -> bool:
        return episode.start <= self.time + _SKEW_SECONDS and episode.end >= self.time - _LEAD_SECONDS

    def is_covered_by(self, coverage: Coverage) -> bool:
        return any(span.since <= self.time <= span.until + _SKEW_SECONDS for span in coverage.spans)

    def relation(self, episode: Episode) -> str:
        if episode.start <= self.time <= episode.end:
            return "The log's error falls within that time."
        if episode.end < self.time:
            return f"The log's error came {duration(self.time - episode.end)} later."
        return f"The log's error came {duration(episode.start - self.time)} earlier."


def job_errors(cluster: Cluster) -> list[Event]:
    events = (event for _, event in cluster.all(Event))
    return [event for event in events if any(name.startswith(_FAMILIES) for name in event.signature.findings)]


def first_failures(errors: list[Event], near: float) -> list[Failure]:
    """The first of each log, since later errors follow from it. `near` supplies the year where a log has none."""
    first: dict[str, Failure] = {}
    # A job may warn of its set-up hours before it loses a peer.
    lost_peers = [event for event in errors if _FAMILIES[0] in event.signature.findings and event.first.time]
    for event in lost_peers or errors:
        moment = event.first.time
        if moment and (time := _epoch(moment, near)) is not None:
            failure = Failure(time, event.quote, moment.clock)
            first[event.quote.source] = min(first.get(event.quote.source, failure), failure, key=lambda it: it.time)
    return list(first.values())


def assumptions(errors: list[Event], failures: list[Failure]) -> Iterator[Observation]:
    if errors and not failures:
        detail = "they have no time of day, so they were not matched with the history; give --since and --until"
        yield cannot_tell("the log's errors", EVERYWHERE, detail)
    for failure in failures:
        if failure.clock is not Clock.UTC:
            local = datetime.fromtimestamp(failure.time).astimezone()
            year = f" in {local.year}" if failure.clock is Clock.LOCAL_NO_YEAR else ""
            detail = f"it names none, so its times were taken as {local:%Z (%z)}{year}; set TZ if that is wrong"
            yield cannot_tell(f"the time zone of {failure.quote.source}", EVERYWHERE, detail)


def _epoch(moment: Moment, near: float) -> float | None:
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
