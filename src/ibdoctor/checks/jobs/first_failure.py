"""Finds, among the errors of many ranks, the one that the others follow from."""

from collections.abc import Iterator, Sequence

from ibdoctor.checks.jobs.job import AFTERMATH, TRANSPORT_ERRORS, Job, Logged, of_the_job
from ibdoctor.checks.logs.timeline import is_later
from ibdoctor.model.evidence import Clock
from ibdoctor.model.observations import Observation, hints, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE

ELSEWHERE = "job.not-the-network"
_NETWORK_FAULTS = (*TRANSPORT_ERRORS, "port-event", "no-path", "nccl-no-path", "no-memory", "registration-failed")
_SIGNS_OF_A_JOB = ("nccl-version", "nccl-network", "nccl-bootstrap")
# PyTorch's watchdog waits up to half an hour for a rank that has died.
_LONGEST_AFTERMATH_SECONDS = 3600
_LAST_AMONG_HINTS = 10


def own_failures(job: Job) -> Iterator[Observation]:
    followers = job.logged(*TRANSPORT_ERRORS, *AFTERMATH, "nccl-connect-failed")
    faults = _first_of_each_source(job.logged(*_NETWORK_FAULTS))
    # A rank that has waited in vain is killed or raises, and that is no failure of its own.
    waits = _first_of_each_source(followers)
    for each in _first_of_each_source(job.logged("own-fatal", "own-error")):
        is_fatal = each.event.signature.name == "own-fatal"
        if any(is_later(each.event.first, other.event.first) for other in (faults if is_fatal else faults + waits)):
            continue
        rank = f" on rank {each.value('rank')}" if each.value("rank") else ""
        detail = f"The first failure{rank} is that {each.value('what')}."
        if followers:
            yield suggests(ELSEWHERE, each.host.subject(), detail, each.quote, followers[0].quote)
        elif is_fatal and job.failure and not faults:
            yield suggests(ELSEWHERE, each.host.subject(), detail, each.quote)
        elif is_fatal or rank or job.failure or job.first(*_SIGNS_OF_A_JOB):
            # An exception or abort is often only how a program reports the MPI's own failure.
            yield hints(ELSEWHERE, each.host.subject(), detail, each.quote, cost=0 if is_fatal else -_LAST_AMONG_HINTS)


def gpu_errors(job: Job) -> Iterator[Observation]:
    """The kernel's log is another file than the job's, so only a shared clock can order them."""
    for follower in _first_of_each_source(job.logged(*TRANSPORT_ERRORS, *AFTERMATH))[:1]:
        for each in job.logged("gpu-error"):
            lead = _seconds_between(each, follower)
            if lead is None or 0 <= lead <= _LONGEST_AFTERMATH_SECONDS:
                when = "" if lead is None else f", {lead:.0f} s before the first transport error"
                detail = f"A GPU reported Xid {each.value('xid')}{when}."
                yield suggests(ELSEWHERE, each.host.subject(), detail, each.quote, follower.quote)


def flushes(job: Job) -> Iterator[Observation]:
    flushed = job.logged("flush")
    if not flushed:
        return
    cause = next(iter(_first_of_each_source(job.logged(*TRANSPORT_ERRORS))), None)
    detail = (
        f"They follow from the error on line {cause.quote.line} of {cause.quote.source}."
        if cause
        else "The error that they follow from is not in this text."
    )
    count = sum(each.event.count for each in flushed)
    yield shows("verbs.flushed", EVERYWHERE, detail, flushed[0].quote, cause and cause.quote, count=count)


def aftermath_alone(job: Job) -> Iterator[Observation]:
    seen = job.first(*AFTERMATH)
    if seen is None or job.first(*_NETWORK_FAULTS, "nccl-connect-failed", "launch-failed", "launch-cause"):
        return
    detail = "Ranks lost a peer or waited for one, and none logs a transport error of its own"
    yield hints(ELSEWHERE, EVERYWHERE, f"{detail}: most often that peer crashed or stalled.", seen.quote)
    yield hints("verbs.retry-exceeded", EVERYWHERE, f"{detail}, but another rank's log may.", seen.quote)


def _first_of_each_source(logged: Sequence[Logged]) -> list[Logged]:
    first: dict[str, Logged] = {}
    for each in logged:
        known = first.setdefault(each.quote.source, each)
        if is_later(known.event.first, each.event.first):
            first[each.quote.source] = each
    # With a file for each rank, the earliest few are enough to compare.
    return sorted(first.values(), key=lambda each: each.event.first.time.seconds if each.event.first.time else 0)[:100]


def _seconds_between(earlier: Logged, later: Logged) -> float | None:
    start, end = earlier.event.last.time, later.event.first.time
    return end.seconds - start.seconds if start and end and start.clock is end.clock is not Clock.UPTIME else None


CHECKS = of_the_job(own_failures, gpu_errors, flushes, aftermath_alone)
