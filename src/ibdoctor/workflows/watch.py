"""Samples this node or the fabric into a history, and diagnoses that history after every sample."""

import itertools
import os
import time
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from ibdoctor.history.recorder import Recorder
from ibdoctor.history.records import trial_records
from ibdoctor.history.rows import Row
from ibdoctor.history.store import Retention as Retention
from ibdoctor.history.store import Store, open_store
from ibdoctor.history.trial import link_named, trial_of, trial_without_link
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.errors import InputError
from ibdoctor.model.history import SETTLE_SECONDS, Presence, Sample, Scope, Trial, WatchedLink
from ibdoctor.model.site import Site
from ibdoctor.model.sweeping import FabricOptions
from ibdoctor.workflows.diagnose import NO_SITE, diagnose_records
from ibdoctor.workflows.watch_node import NodeSampler

PathName = str | os.PathLike[str]
DEFAULT_RETENTION = Retention()
_FAULTS_OF_RATE = ("link.speed-degraded", "link.width-degraded")


class Sampler(Protocol):
    """`tails` are the last rows of the history, so that links which have vanished are accounted for."""

    def sample(self, tails: Mapping[str, Row], only: WatchedLink | None = None) -> Sample: ...

    def survey(self, tails: Mapping[str, Row]) -> tuple[Sample, Diagnosis]:
        """A sample, with what the checks that need no history make of the same links."""
        ...


def watch(
    database: PathName | None = None,
    *,
    interval: float = 10,
    count: int | None = None,
    root: PathName | None = None,
    fabric: FabricOptions | None = None,
    link: str = "",
    settle: float = SETTLE_SECONDS,
    retention: Retention = DEFAULT_RETENTION,
    site: Site = NO_SITE,
) -> Generator[Diagnosis, None, None]:
    """Yields a diagnosis after each sample. With no `database`, the history lasts only as long as the call.

    With `link`, only that link is judged, from now on, and the watch ends with the verdict.
    """
    with open_store(None if database is None else Path(database), retention) as store:
        sampler: Sampler = NodeSampler(root, site) if fabric is None else _fabric_sampler(fabric, site, store)
        watcher = _Watcher(store, sampler, os.fspath(database or "watch"), settle, site)
        diagnoses = watcher.trial(link, may_resume=count is not None) if link else watcher.rounds()
        for _, diagnosis in zip(_ticks(interval, count), diagnoses, strict=False):
            yield diagnosis
            if link and _is_decided(diagnosis):
                return


def _ticks(interval: float, count: int | None) -> Iterator[None]:
    """Keeps its beat however long a sample takes, and skips the beats that a slow one missed."""
    start = time.monotonic()
    for number in itertools.count() if count is None else range(count):
        if number and interval:
            time.sleep(interval - (time.monotonic() - start) % interval)
        yield


def _fabric_sampler(options: FabricOptions, site: Site, store: Store) -> Sampler:
    from ibdoctor.workflows.watch_fabric import FabricSampler

    return FabricSampler(options, site, store)


def _is_decided(diagnosis: Diagnosis) -> bool:
    return any(trial.is_final for _, trial in diagnosis.cluster.all(Trial))


class _Watcher:
    def __init__(self, store: Store, sampler: Sampler, source: str, settle: float, site: Site) -> None:
        self._store, self._sampler, self._source, self._settle, self._site = store, sampler, source, settle, site

    def rounds(self) -> Iterator[Diagnosis]:
        recorder = Recorder(self._store, self._source, self._settle)
        while True:
            gaps = recorder.record(self._sampler.sample(self._store.tails))
            yield diagnose_records([*recorder.ledger.records(), *gaps], site=self._site)

    def trial(self, name: str, *, may_resume: bool) -> Iterator[Diagnosis]:
        """A trial that an earlier run left undecided goes on, so that cron can take it a sample at a time."""
        sample, survey = self._sampler.survey(self._store.tails)
        if not sample.readings:
            raise InputError("; ".join(f"{gap.what}: {gap.because}" for gap in sample.gaps))
        link = link_named(name, (link for link, it in sample.readings if it.presence is not Presence.REPLACED))
        if link is None:
            trial = trial_without_link(name, survey.cluster.fabric.switches)
            yield diagnose_records(trial_records(trial), site=self._site)
            return
        degraded, note = _fault_of_rate(survey, link), f"trial of {link.key}"
        resumed = self._store.setting(note) if may_resume else None
        baseline = resumed if isinstance(resumed, float) else sample.time
        recorder = Recorder(self._store, self._source, self._settle, baseline)
        while True:
            readings = [each for each in sample.readings if each[0].key == link.key]
            notes = {**sample.notes, note: baseline}
            records = recorder.record(replace(sample, scope=Scope.LINK, readings=readings, notes=notes))
            tracker = recorder.ledger.tracker(link.key)
            trial = trial_of(tracker.history(link), tracker.probation, self._settle, degraded)
            if trial.is_final:
                self._store.forget(note)
            records += [*recorder.ledger.records(link.key), *trial_records(trial)]
            yield diagnose_records(records, site=self._site)
            sample = self._sampler.sample(self._store.tails, only=link)


def _fault_of_rate(survey: Diagnosis, link: WatchedLink) -> str:
    """A link that has been slow from the first sample on shows only against its ends and its neighbours."""
    alarms = (each for finding in survey.findings if finding.is_alarm for each in finding.instances)
    faults = (each for each in alarms if each.id in _FAULTS_OF_RATE)
    return next((each.detail for each in faults if not set(link.places).isdisjoint(each.subject.places)), "")
