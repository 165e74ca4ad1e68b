"""Sorts trials into those that can be compared."""

from typing import NamedTuple

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.probes import Channel, Trial
from ibdoctor.model.subjects import Place, Subject
from ibdoctor.probing.blame import Ledger
from ibdoctor.probing.hardware import Hardware
from ibdoctor.probing.judging import Standard


class Series(NamedTuple):
    """One run's trials of one channel on one rail."""

    channel: Channel
    places: dict[str, Place]
    switch_of: dict[str, str]
    standard: Standard
    ledger: Ledger

    def subject(self, node: str) -> Subject:
        switch = self.switch_of.get(node)
        return Subject((self.places[node],), (("switch", switch),) if switch else ())


def all_series(cluster: Cluster) -> list[Series]:
    groups: dict[tuple[str, Channel, str], list[Trial]] = {}
    for _, trial in cluster.all(Trial):
        groups.setdefault((trial.quote.source, trial.channel, trial.rail), []).append(trial)
    if not groups:
        return []
    hardware = Hardware(cluster)
    found = []
    for (_, channel, _), trials in sorted(groups.items(), key=lambda group: list(Channel).index(group[0][1])):
        places = {place.node: place for trial in trials for place in (trial.sender, trial.receiver)}
        standard = Standard(trials, hardware.ceiling)
        found.append(Series(channel, places, hardware.switch_of(places.values()), standard, standard.ledger()))
    return found
