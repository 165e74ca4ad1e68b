"""The locked-memory limit. The one that counts is the job's, which it has from whatever started it."""

import math
from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, of_the_job
from ibdoctor.model.observations import Observation, Stance, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Remark
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.system import MemlockLimit

MEMLOCK = "verbs.memlock-limit"
# Above the usual defaults of 64 KiB, 8 MiB and 64 MiB, and far below what a job registers.
_TOO_LOW = 64 * 2**20
_STARTERS_OF_JOBS = ("job", "slurmstepd", "slurmd", "pbs_mom", "sge_execd", "sbatchd")
_NAMES = {"job": "The job", "process": "The process", "shell": "The shell", "collector": "A login shell"}


def low_limit(job: Job) -> Iterator[Observation]:
    refusal = job.first("no-memory", "registration-failed", "ucx-memlock")
    if job.first("limits-exceeded"):
        yield rules_out(MEMLOCK, EVERYWHERE, "it is the firmware that refuses")
    if job.cluster.said(Remark.UNLIMITED_IN_THE_JOB) and not any(job.cluster.all(MemlockLimit)):
        yield rules_out(MEMLOCK, EVERYWHERE, "the job is said to have no limit")
    for host in job.cluster.hosts:
        limits = {each.process: each for each in host.all(MemlockLimit)}
        decisive = next((limits[name] for name in _STARTERS_OF_JOBS if name in limits), None)
        # A shell's limit is not the job's, but one read from a running process is that process's own.
        if (own := decisive or limits.get("process")) and own.size.value == math.inf:
            yield rules_out(MEMLOCK, host.subject(), f"it is unlimited for {_name(own).lower()}")
        for limit in [decisive] if decisive else limits.values():
            stance = shows if decisive else suggests if refusal else _stance_without_an_error(job, limit)
            if stance and limit.size.value <= _TOO_LOW:
                detail = f"{_name(limit)} may lock only {limit.size.value / 1024:,.0f} KiB."
                yield stance(MEMLOCK, host.subject(), detail, limit.size, refusal and refusal.quote)


def _stance_without_an_error(job: Job, limit: MemlockLimit) -> Stance | None:
    if limit.process == "collector" or not job.is_in_question:
        return None
    return suggests if job.failure else hints


def _name(limit: MemlockLimit) -> str:
    if limit.process == "limits.conf":
        return "By limits.conf, a user"
    return _NAMES.get(limit.process, limit.process)


CHECKS = of_the_job(low_limit)
