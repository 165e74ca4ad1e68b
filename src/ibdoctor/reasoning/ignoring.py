"""Leaves out what the site or the user has chosen to ignore, and counts it."""

from collections.abc import Iterable, Sequence

from ibdoctor.model.diagnosis import Ignored
from ibdoctor.model.nodesets import expand
from ibdoctor.model.observations import Observation
from ibdoctor.model.site import Ignore
from ibdoctor.model.subjects import Place, Subject


class IgnoreList:
    def __init__(self, rules: Sequence[Ignore]) -> None:
        self._rules = [(rule, frozenset(expand(rule.hosts))) for rule in rules]
        self._left_out: dict[Ignore, set[tuple[Place, ...]]] = {}

    def rule_for(self, finding: str, subject: Subject) -> Ignore | None:
        rules = (
            rule
            for rule, hosts in self._rules
            if rule.id == finding and any(_covers(rule, hosts, place) for place in subject.places)
        )
        return next(rules, None)

    def filter(self, observations: Iterable[Observation]) -> list[Observation]:
        kept = []
        for observation in observations:
            rule = self.rule_for(observation.id, observation.subject)
            if rule is None:
                kept.append(observation)
            elif observation.stance > 0:
                self._left_out.setdefault(rule, set()).add(observation.subject.places)
        return kept

    def counts(self) -> tuple[Ignored, ...]:
        return tuple(Ignored(rule.id, rule.reason, len(places)) for rule, places in self._left_out.items())


def _covers(rule: Ignore, hosts: frozenset[str], place: Place) -> bool:
    names = {place.device, f"{place.device}/{place.port}", place.interface, str(place.port)}
    return (not rule.hosts or place.node in hosts) and (not rule.ports or not names.isdisjoint(map(str, rule.ports)))
