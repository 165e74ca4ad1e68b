"""Samples the fabric's cables for the watch. It sweeps only when the topology that it knows may be out of date."""

import time
from collections.abc import Iterator, Mapping

import msgspec
from msgspec.structs import replace

from ibdoctor.assembly.cluster import assemble
from ibdoctor.capture.fabric import umad
from ibdoctor.capture.fabric.keys import load_keys
from ibdoctor.capture.fabric.sweeper import Sweeper
from ibdoctor.capture.resampling import Agent, Answers, Resampler, agents_of
from ibdoctor.history.cables import Cables, ends_of
from ibdoctor.history.rows import Row
from ibdoctor.history.sampling import absence
from ibdoctor.history.steps import Motion, motion
from ibdoctor.history.store import Store
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.documents import Record
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap, Value
from ibdoctor.model.history import UNKNOWN_COUNTS, LinkReading, Presence, Sample, Scope, WatchedLink
from ibdoctor.model.site import Site
from ibdoctor.model.sweeping import FabricOptions
from ibdoctor.readers.documents import read_documents
from ibdoctor.workflows.diagnose import diagnose_records
from ibdoctor.workflows.fabric import fabric_documents

_SECONDS_BETWEEN_SWEEPS = 3600
_SETTING = "topology 1"


class _Topology(Value, frozen=True):
    time: float = 0
    options: FabricOptions | None = None
    subnets: tuple[tuple[Agent, ...], ...] = ()
    spare: tuple[tuple[int, int], ...] = ()
    """Switch ports that had no link. One that gets a link calls for a sweep."""


class FabricSampler:
    def __init__(self, options: FabricOptions, site: Site, store: Store) -> None:
        self._options, self._site, self._keys = options, site, load_keys(options.mkeys)
        self._names = list(read_documents(fabric_documents(replace(options, sweep=False)), site))
        self._cables = Cables(store.tails.values())
        self._adopt(_decoded(store.setting(_SETTING)))

    def sample(self, tails: Mapping[str, Row], only: WatchedLink | None = None) -> Sample:
        known = self._topology
        if known.subnets and known.options == self._options and 0 <= time.time() - known.time < _SECONDS_BETWEEN_SWEEPS:
            sample, has_grown = self._resample(tails, only)
            if not (
                has_grown or sample.gaps or any(_casts_doubt(tails.get(it.key), now) for it, now in sample.readings)
            ):
                return sample
        return self._sweep(tails, only)[0]

    def survey(self, tails: Mapping[str, Row]) -> tuple[Sample, Diagnosis]:
        sample, records = self._sweep(tails, None)
        return sample, diagnose_records(records, site=self._site)

    def _adopt(self, topology: _Topology) -> None:
        self._topology = topology
        self._resamplers = [Resampler(agents, self._options, self._keys) for agents in topology.subnets]

    def _sweep(self, tails: Mapping[str, Row], only: WatchedLink | None) -> tuple[Sample, list[Record]]:
        sweeper = Sweeper(self._options)
        documents = sweeper.sample()
        records = [*self._names, *read_documents(documents, self._site)]
        self._cables.update(assemble(records, self._site).fabric.links)
        subnets = [sweep.nodes for sweep in sweeper.known.values()]
        switches = (node for nodes in subnets for node in nodes if node.is_switch)
        spare = tuple((node.guid, port) for node in switches for port in node.bits if node.status(port).is_down)
        self._adopt(_Topology(time.time(), self._options, tuple(map(agents_of, subnets)), spare))
        sample, _ = self._resample(tails, only)
        gaps = [*(each for each in documents if isinstance(each, Gap)), *sample.gaps]
        if not (sample.readings or gaps):
            gaps.append(Gap("the fabric", "no cable was found; `ibdoctor scan --fabric` says why", requested=True))
        notes = {_SETTING: msgspec.json.encode(self._topology).decode()}
        return replace(sample, gaps=tuple(gaps), notes=notes), records

    def _resample(self, tails: Mapping[str, Row], only: WatchedLink | None) -> tuple[Sample, bool]:
        """Also says whether a spare port has got a link."""
        now, links = time.time(), [only] if only else self._cables.current()
        spare = () if only else self._topology.spare
        readings: dict[str, tuple[WatchedLink, LinkReading]] = {}
        gaps, has_grown = [], False
        for resampler in self._resamplers:
            try:
                answers = resampler.read(_local_port(resampler.own), [ends_of(link) for link in links], spare)
            except InputError as error:
                gaps.append(Gap("the fabric", str(error), requested=True))
                continue
            readings.update((link.key, (link, it)) for link, it in _readings(links, answers, resampler, now))
            has_grown |= any(not status.is_down for end in spare if (status := answers.statuses.get(end)))
        # A link that stays out of reach gets no more rows, and so leaves the history in time.
        absent = [(link, Presence.SILENT) for link in links if link.key not in readings]
        absent += [(link, Presence.REPLACED) for link in self._cables.replaced()]
        for link, presence in absent:
            if link.key in tails and tails[link.key].reading.presence is not presence:
                readings[link.key] = link, absence(link, now, presence)
        return Sample(now, Scope.FABRIC, list(readings.values()), tuple(gaps)), has_grown


def _decoded(stored: object) -> _Topology:
    """It is only a short cut: whatever cannot be used costs one sweep."""
    try:
        return msgspec.json.decode(str(stored), type=_Topology)
    except msgspec.DecodeError:
        return _Topology()


def _local_port(own: Agent) -> umad.LocalPort:
    if port := next((each for each in umad.local_ports() if each.guid == own.port_guid), None):
        return port
    raise InputError(f"this host no longer has the port {own.port_guid:#x}")


def _readings(
    links: list[WatchedLink], answers: Answers, resampler: Resampler, now: float
) -> Iterator[tuple[WatchedLink, LinkReading]]:
    agents, own = resampler.agents, resampler.own
    for link in links:
        near, far = ends_of(link)
        if status := answers.statuses.get(near) or answers.statuses.get(far):
            one, other = agents.get(near), agents.get(far)
            counts = answers.counts.get(near, UNKNOWN_COUNTS), answers.counts.get(far, UNKNOWN_COUNTS)
            wide = one is not None and one.wide, other is not None and other.wide
            manager = answers.manager if one is own or other is own else 0
            state, physical, speed, lanes = status.state, status.physical, status.speed, status.lanes or None
            yield link, LinkReading(now, Presence.SEEN, state, physical, speed, lanes, counts, wide, manager)


def _casts_doubt(tail: Row | None, now: LinkReading) -> bool:
    """After any change but a loss of link, another node may be at the far end, or have that LID."""
    has_lost_link = now.presence is Presence.SEEN and not now.is_up
    return tail is not None and not has_lost_link and motion(tail.reading, now) is Motion.CHANGE
