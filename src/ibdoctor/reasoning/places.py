"""Answers 'does this concern the same thing?' without comparing every pair."""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from ibdoctor.model.subjects import Place, Subject

T = TypeVar("T")


class PlaceIndex(Generic[T]):
    def __init__(self, items: Iterable[tuple[Subject, T]] = ()) -> None:
        self._by_node: dict[str, dict[Place, T]] = {}
        for subject, item in items:
            self.add(subject, item)

    def add(self, subject: Subject, item: T) -> None:
        for place in subject.places:
            self._by_node.setdefault("" if place.is_anywhere else place.node, {}).setdefault(place, item)

    def touching(self, subject: Subject) -> Iterator[T]:
        for place in subject.places:
            nodes = self._by_node if place.is_anywhere else (place.node, "")
            for node in nodes:
                yield from (item for other, item in self._by_node.get(node, {}).items() if place.touches(other))

    def touches(self, subject: Subject) -> bool:
        return any(True for _ in self.touching(subject))
