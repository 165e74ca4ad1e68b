"""What changed between two looks at a fabric."""

from collections.abc import Iterator
from enum import Enum

from ibdoctor.model.evidence import Value
from ibdoctor.model.fabric import End, Fabric, Link
from ibdoctor.model.rates import describe

Key = tuple[int | str, int]
"""A port, by its GUID where that is known."""


class Movement(Enum):
    LOST = "lost"
    MOVED = "moved"
    SLOWED = "slowed"
    NEW = "new"
    FASTER = "faster"


class CableChange(Value, frozen=True):
    kind: Movement
    subject: str
    before: str = ""
    after: str = ""


def fabric_changes(before: Fabric, after: Fabric) -> list[CableChange]:
    """Worst first. A switch that came or went is one change, without its cables and the hosts behind it."""
    if not before.links or not after.links:
        return []
    old, new = ({_key(end): link for link in each.links for end in link.ends} for each in (before, after))
    changes: list[CableChange] = []
    explained: set[int] = set()
    for link in before.links:
        # The adapter's end first: a host that has moved is not a switch port that has changed hands.
        same = next(((end, now) for end in reversed(link.ends) if (now := new.get(_key(end)))), None)
        if same and id(same[1]) not in explained:
            explained.update((id(link), id(same[1])))
            changes += _changes_of(link, *same)
    changes += _one_sided(Movement.LOST, before, new, explained)
    changes += _one_sided(Movement.NEW, after, old, explained)
    return sorted(changes, key=lambda change: list(Movement).index(change.kind))


def _key(end: End) -> Key:
    return end.node.port_guid or end.place.label, end.port


def _changes_of(was: Link, anchor: End, now: Link) -> Iterator[CableChange]:
    far_before = was.ends[was.ends[0] == anchor]
    far_now = now.ends[_key(now.ends[0]) == _key(anchor)]
    if _key(far_before) != _key(far_now) and far_before.place != far_now.place:
        yield CableChange(Movement.MOVED, anchor.place.label, far_before.place.label, far_now.place.label)
    if was.speed and now.speed and (gain := now.speed.data_rate(now.lanes) - was.speed.data_rate(was.lanes)):
        kind = Movement.FASTER if gain > 0 else Movement.SLOWED
        yield CableChange(kind, now.subject.label, describe(was.speed, was.lanes), describe(now.speed, now.lanes))


def _one_sided(kind: Movement, fabric: Fabric, others: dict[Key, Link], explained: set[int]) -> Iterator[CableChange]:
    present = {identity for identity, _ in others}
    unmatched = [link for link in fabric.links if id(link) not in explained]
    kept = {end.node for link in fabric.links if id(link) in explained for end in link.ends}
    alone = {
        node: 0 for node in fabric.switches if node.port_guid and node.port_guid not in present and node not in kept
    }
    for link in unmatched:
        if switch := next((end.node for end in link.ends if end.node in alone), None):
            alone[switch] += 1
        else:
            yield _with_side(kind, link.subject.label, describe(link.speed, link.lanes) if link.speed else "linked")
    yield from (_with_side(kind, switch.name, f"a switch with {count} cables") for switch, count in alone.items())


def _with_side(kind: Movement, subject: str, state: str) -> CableChange:
    return CableChange(kind, subject, state, "") if kind is Movement.LOST else CableChange(kind, subject, "", state)
