"""Turns each known message into what its signature says that it means."""

from collections import Counter
from collections.abc import Iterator

from ibdoctor.checks.logs.timeline import Timeline
from ibdoctor.knowledge.templates import fill
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.events import Event
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, allows, hints, shows, suggests


def known_messages(cluster: Cluster) -> Iterator[Observation]:
    seen = {event.signature.name for _, event in cluster.all(Event)}
    for host in cluster.hosts:
        yield from _messages_of(host, seen)


def _messages_of(host: Host, seen: set[str]) -> Iterator[Observation]:
    events = [each for each in host.all(Event) if each.signature.findings and seen.isdisjoint(each.signature.unless)]
    totals: Counter[tuple[int, str | None]] = Counter()
    for event in events:
        totals[_kind(event)] += event.count
    timeline = Timeline(host)
    for event in events:
        signature = event.signature
        if totals[_kind(event)] < signature.at_least:
            continue
        subject, detail = host.event_subject(event), fill(signature.says, event.values)
        stances = (
            (shows, signature.shows),
            (suggests, signature.suggests),
            *((hints, each) for each in signature.hints),
            *((allows, each) for each in signature.allows),
        )
        for order, (stance, finding) in enumerate(stances):
            if finding:
                ending = timeline.ending(event, finding)
                proof = (event.quote, ending and ending.last.quote)
                yield stance(
                    finding,
                    subject,
                    detail,
                    *proof,
                    values=event.values,
                    count=event.count,
                    past=bool(ending),
                    cost=-order if stance <= hints else 0,
                )


def _kind(event: Event) -> tuple[int, str | None]:
    return id(event.signature), event.values.get("device") or event.values.get("interface")


CHECKS = (known_messages,)
