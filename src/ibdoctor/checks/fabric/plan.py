"""The cabling against a plan, or against an earlier scan."""

from collections.abc import Iterator
from functools import cached_property

from ibdoctor.checks.fabric.idle import absent_cable
from ibdoctor.checks.fabric.links import blanks_at, cost_at
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.fabric import End, Fabric, Intended, IntendedCable, Link
from ibdoctor.model.observations import Observation, cannot_tell, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE, Place, Subject

MISWIRED, MISSING = "topology.miswired", "topology.link-missing"
_COST_OF_A_SWITCH = 1000


def cabling_as_intended(cluster: Cluster) -> Iterator[Observation]:
    if cluster.fabric.intended:
        yield from _Comparison(cluster.fabric).run()


class _Comparison:
    def __init__(self, fabric: Fabric) -> None:
        wanted = fabric.intended
        self._fabric, self._wanted = fabric, wanted
        self._stance = shows if wanted[0].is_planned else suggests
        self._source = "the plan" if wanted[0].is_planned else "the earlier scan"
        self._accounted: set[End] = set()
        self._known_nodes = {end.node for cable in wanted for each in cable.ends for end in each.ends}

    def run(self) -> Iterator[Observation]:
        unmet = [cable for cable in self._wanted if not self._is_met(cable)]
        absent_switches: dict[Place, list[tuple[IntendedCable, End]]] = {}
        unmoved = []
        for cable in unmet:
            if any(end.is_switch and end.ends and not end.place.port for end in cable.ends):
                yield cannot_tell(MISWIRED, EVERYWHERE, f"line {cable.quote.line} of the plan lacks a switch's port")
            elif moved := self._moved(cable):
                yield moved
            else:
                unmoved.append(cable)
        stranded = {node for subnet in self._fabric.subnets if not subnet.links for node in subnet.nodes}
        for cable in unmoved:
            near, far = sorted(cable.ends, key=lambda end: end.is_absent)
            if near.is_absent:
                continue
            if near.ends[0].node in stranded:
                yield cannot_tell(MISSING, EVERYWHERE, f"{near.place.label} has no link to look through")
                continue
            end = next((each for each in near.ends if each not in self._accounted), near.ends[0])
            if far.is_absent and far.is_switch:
                absent_switches.setdefault(far.whole, []).append((cable, end))
            else:
                yield from self._missing(cable, end, far)
        for switch, facing in absent_switches.items():
            yield from self._absent_switch(switch, facing)
        if self._wanted[0].is_planned:
            yield from self._unplanned()

    def _is_met(self, cable: IntendedCable) -> bool:
        for end in cable.ends[0].ends:
            if (far := self._fabric.far_end(end)) and far in cable.ends[1].ends:
                self._accounted.update((end, far))
                return True
        return False

    def _moved(self, cable: IntendedCable) -> Observation | None:
        """One end is in place, and its cable goes to the wrong port."""
        for near, wanted in cable.both_ways if not any(each.is_absent for each in cable.ends) else ():
            for end in near.ends:
                if end not in self._accounted and (far := self._fabric.far_end(end)):
                    self._accounted.update((end, far))
                    return self._stance(
                        MISWIRED,
                        self._fabric.subject(end),
                        f"{end.place.label} goes to {far.place.label}; "
                        f"in {self._source} it goes to {wanted.place.label}.",
                        end.quote,
                        cable.quote,
                        fix=self._move(end, far, wanted),
                        cost=cost_at(self._fabric, end),
                    )
        return None

    def _move(self, end: End, far: End, wanted: Intended) -> str:
        squatter = self._fabric.far_end(wanted.ends[0]) if len(wanted.ends) == 1 else None
        move = f"Move the cable of {end.place.label} from {far.place.label} to {wanted.place.label}"
        if squatter and far in self._meant_for.get(squatter, ()):
            return f"{move}, and that of {squatter.place.label} the other way."
        return f"{move}."

    @cached_property
    def _meant_for(self) -> dict[End, tuple[End, ...]]:
        return {end: far.ends for cable in self._wanted for near, far in cable.both_ways for end in near.ends}

    def _missing(self, cable: IntendedCable, end: End, far: Intended) -> Iterator[Observation]:
        other = self._fabric.far_end(end)
        if other and end not in self._accounted:
            self._accounted.update((end, other))
            detail = f"In {self._source}, {end.place.label} goes to {far.place.label}, which is not in the fabric."
            fix = f"If {other.place.label} has taken its place, correct the plan or the node's description."
            yield suggests(MISWIRED, self._fabric.subject(end), detail, end.quote, cable.quote, fix=fix)
        elif other or end.is_idle:
            ends = (end, *far.ends[:1])
            places = (end.place, far.place) if end.node.is_switch else (far.place, end.place)
            detail = f"This cable is in {self._source}, and has no link."
            yield absent_cable(self._stance, Subject(places), ends, detail, cable.quote)

    def _absent_switch(self, switch: Place, facing: list[tuple[IntendedCable, End]]) -> Iterator[Observation]:
        """One observation, however many cables and hosts have gone with it."""
        idle = [(cable, end) for cable, end in facing if end.is_idle]
        if len(idle) == len(facing):
            ports = ", ".join(end.place.label for _, end in idle[:4]) + (", ..." if len(idle) > 4 else "")
            detail = (
                f"The switch is in {self._source} and not in the fabric. Every port that faces it is down: {ports}."
            )
            fix = "Check the switch's power. If it is running, check the cables from those ports."
            proof = (idle[0][0].quote, *(end.quote for _, end in idle[:3]))
            yield self._stance(
                MISSING,
                Subject((switch,)),
                detail,
                *proof,
                values=blanks_at(self._fabric, idle[0][1]),
                severity=Severity.ERROR,
                fix=fix,
                cost=_COST_OF_A_SWITCH,
            )
        elif other := next(filter(None, (self._fabric.far_end(end) for _, end in facing)), None):
            because = f"no switch is named {switch.node}, and {other.node.name} is in its place; see --node-name-map"
            yield cannot_tell(MISWIRED, EVERYWHERE, because)

    def _unplanned(self) -> Iterator[Observation]:
        """Plans often cover only the hosts, or only the cables between switches."""
        links = [link for subnet in self._fabric.subnets for link in subnet.cables() if self._is_within(link)]
        for joins_switches in (True, False):
            alike = [link for link in links if link.joins_switches is joins_switches]
            extra = [link for link in alike if link.ends[0] not in self._accounted]
            for link in extra if len(extra) * 2 < len(alike) else ():
                fix = "Remove the cable, or add it to the plan."
                values, cost = blanks_at(self._fabric, link.ends[0]), cost_at(self._fabric, link.ends[0], 0)
                yield shows(
                    MISWIRED, link.subject, "The plan has no such cable.", link.quote, values=values, fix=fix, cost=cost
                )

    def _is_within(self, link: Link) -> bool:
        return all(end.node in self._known_nodes for end in link.ends)


CHECKS = (cabling_as_intended,)
