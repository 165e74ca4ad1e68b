"""The cables that someone must go and handle."""

from collections.abc import Iterator

from ibdoctor.knowledge.faceplates import faceplate_label, ports_of_cage
from ibdoctor.model.diagnosis import Diagnosis, Finding
from ibdoctor.model.evidence import Value, value_of
from ibdoctor.model.fabric import End
from ibdoctor.model.observations import Observation
from ibdoctor.model.subjects import Place
from ibdoctor.reports.places import Atlas

_CABLE_WORK = (
    "cable.",
    "link.down",
    "link.errors",
    "link.flapping",
    "link.speed-degraded",
    "link.width-degraded",
    "topology.link-missing",
    "topology.miswired",
)


class Socket(Value, frozen=True):
    label: str = ""
    position: str = ""
    """The label on the faceplate, or the PCI slot."""


class Job(Value, frozen=True):
    """One cable."""

    near: Socket
    far: Socket
    part: str
    serial: str
    also_drops: tuple[str, ...]
    finding: Finding
    problem: str
    action: str


def work_list(diagnosis: Diagnosis, atlas: Atlas) -> list[Job]:
    """A cable with several findings is listed once, for the one that ranks first."""
    jobs, listed = [], set[Place]()
    # A cable in the wrong port is also missing from the right one, and moving it mends both.
    for finding, instance in sorted(_cable_faults(diagnosis), key=lambda pair: pair[0].id != "topology.miswired"):
        places = _both_ends(instance, atlas)
        if listed.isdisjoint(places):
            jobs.append(_job(finding, instance, places, atlas))
        # A switch whose port is unknown has other cables too.
        listed.update(place for place in places if place.port or not place.is_switch)
    return jobs


def _cable_faults(diagnosis: Diagnosis) -> Iterator[tuple[Finding, Observation]]:
    """Nobody is sent to a cable on a mere possibility, or for a symptom whose cause lies elsewhere."""
    alarms = [each for each in diagnosis.findings if each.is_alarm and not each.past]
    for finding in (each for each in alarms if each.id.startswith(_CABLE_WORK)):
        causes = (each for each in alarms if finding.id in each.explains and not each.id.startswith(_CABLE_WORK))
        explained: dict[str, list[Place]] = {}
        for place in (place for cause in causes for subject in cause.subjects for place in subject.places):
            explained.setdefault("" if place.is_anywhere else place.node, []).append(place)
        for instance in finding.instances:
            places = instance.subject.places
            suspects = (other for node in ("", *(each.node for each in places)) for other in explained.get(node, ()))
            if not any(other.touches(place) for other in suspects for place in places):
                yield finding, instance


def _both_ends(instance: Observation, atlas: Atlas) -> tuple[Place, ...]:
    places = instance.subject.places
    end = atlas.end(places[0]) if len(places) == 1 else None
    far = end and atlas.fabric.far_end(end)
    return (places[0], far.place) if far else places[:2]


def _job(finding: Finding, instance: Observation, places: tuple[Place, ...], atlas: Atlas) -> Job:
    sockets = [_socket(place, atlas) for place in places]
    cables = [port.cable for port in map(atlas.port, places) if port and port.cable]
    return Job(
        near=sockets[0],
        far=sockets[1] if len(sockets) > 1 else Socket(),
        part=next(filter(None, (value_of(cable.part) for cable in cables)), ""),
        serial=next(filter(None, (value_of(cable.serial) for cable in cables)), ""),
        also_drops=tuple(dict.fromkeys(label for place in places for label in _cage_mates(place, atlas))),
        finding=finding,
        problem=instance.detail or f"{finding.title}.",
        action=instance.fix or finding.fix,
    )


def _socket(place: Place, atlas: Atlas) -> Socket:
    if not place.is_switch:
        return Socket(place.label, atlas.slot(place))
    end = atlas.end(place)
    label = faceplate_label(end.node, end.port) if end and end.port else ""
    return Socket(place.label, label and f"faceplate {label}")


def _cage_mates(place: Place, atlas: Atlas) -> Iterator[str]:
    """A twin-port or split connector carries other links too."""
    end = atlas.end(place) if place.is_switch and place.port else None
    if end:
        mates = (End(end.node, port) for port in ports_of_cage(end.node, end.port) if port != end.port)
        yield from (link.subject.label for link in map(atlas.fabric.peers.get, mates) if link)
