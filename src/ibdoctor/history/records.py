"""A link's history as records for assembly."""

from collections.abc import Iterator
from typing import TypeVar

from ibdoctor.model.documents import Origin, Record
from ibdoctor.model.evidence import Fact, Gap
from ibdoctor.model.hardware import LinkLayer, Port, PortState
from ibdoctor.model.history import LinkHistory, Outcome, Presence, Trial
from ibdoctor.model.subjects import Place

TOOL = "history"
T = TypeVar("T")


def origin_of(places: tuple[Place, ...]) -> Origin:
    """A cable of the fabric belongs to no one host."""
    return Origin(places[0].node) if len(places) == 1 and places[0].is_named_host else Origin()


def trial_records(trial: Trial) -> Iterator[Record]:
    yield Record(origin_of(trial.subject.places), TOOL, trial)
    if trial.outcome is Outcome.TOO_EARLY:
        yield Record(
            Origin(), "", Gap(f"the repair of {trial.subject.label}", "it is too early to say", requested=True)
        )


def link_records(history: LinkHistory) -> Iterator[Record]:
    """A node's port also goes to the checks that need no history. Why it has left Active is not for them to say."""
    (place, *far_end), now = history.subject.places, history.latest
    origin = origin_of(history.subject.places)
    yield Record(origin, TOOL, history)
    if far_end or now.presence is not Presence.SEEN:
        return
    is_unsettled = history.best is not None and now.state is not PortState.ACTIVE

    def fact(value: T | None) -> Fact[T] | None:
        return None if value is None or is_unsettled else Fact(value, history.quote)

    port = Port(
        place.device,
        place.port,
        state=fact(now.state),
        physical=fact(now.physical),
        link_layer=Fact(LinkLayer.INFINIBAND, history.quote),
        speed=fact(now.speed),
        lanes=fact(now.lanes),
    )
    yield Record(origin, TOOL, port)
