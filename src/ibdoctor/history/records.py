"""A link's history as records for assembly."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from ibdoctor.model.documents import Origin, Record
from ibdoctor.model.evidence import Fact, Gap
from ibdoctor.model.hardware import LinkLayer, Port, PortState
from ibdoctor.model.history import LinkHistory, Presence, Trial
from ibdoctor.model.subjects import Place

TOOL = "history"
T = TypeVar("T")


def origin_of(places: tuple[Place, ...]) -> Origin:
    """A cable of the fabric belongs to no one host."""
    return Origin(places[0].node) if len(places) == 1 and places[0].is_named_host else Origin()


def trial_records(trial: Trial) -> Iterator[Record]:
    yield Record(origin_of(trial.subject.places), TOOL, trial)
    if trial.hindrance:
        yield Record(Origin(), "", Gap(f"the repair of {trial.subject.label}", trial.hindrance.value, requested=True))


def link_records(histories: Sequence[LinkHistory]) -> Iterator[Record]:
    """A node's ports also go to the checks that need no history.

    Why a port has left Active is not for them to say, and neither is it that a spare one should stand in.
    """
    has_lost_one = any(each.best and each.latest.state is not PortState.ACTIVE for each in histories)
    for history in histories:
        origin, now = origin_of(history.subject.places), history.latest
        yield Record(origin, TOOL, history)
        if len(history.subject.places) == 1 and now.presence is Presence.SEEN:
            yield Record(origin, TOOL, _port(history, is_unsettled=has_lost_one and now.state is not PortState.ACTIVE))


def _port(history: LinkHistory, *, is_unsettled: bool) -> Port:
    place, now = history.subject.places[0], history.latest

    def fact(value: T | None) -> Fact[T] | None:
        return None if value is None or is_unsettled else Fact(value, history.quote)

    return Port(
        place.device,
        place.port,
        state=fact(now.state),
        physical=fact(now.physical),
        link_layer=Fact(LinkLayer.INFINIBAND, history.quote),
        speed=fact(now.speed),
        lanes=fact(now.lanes),
    )
