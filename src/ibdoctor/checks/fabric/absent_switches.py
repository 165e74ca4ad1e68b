"""A switch that has gone, where no plan or earlier scan says that it was ever there."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ibdoctor.checks.fabric.links import blanks_of, drops_at
from ibdoctor.checks.fabric.rows import SwitchRow
from ibdoctor.model.fabric import End, Node, Subnet
from ibdoctor.model.observations import Observation, Stance, hints, suggests
from ibdoctor.model.subjects import Place, Subject

_LAST_NUMBER = re.compile(r"(.*\D)(\d{1,4})")
_MOST_GONE_AT_ONCE = 2
_COST_OF_A_SWITCH = 1000


def absent_switches(subnet: Subnet, rows: Sequence[SwitchRow]) -> Iterator[Observation]:
    """It leaves idle ports on every switch of the row that faced it, and often a gap in the names of its own."""
    names = {node.name for node in subnet.nodes}
    for row in rows:
        for peers, facing in ((list(row.uplinks), list(row.usual)), (list(row.usual), list(row.uplinks))):
            skipped = _skipped_names(peers, names)
            if skipped and all(idle := [_idle_ports(switch) for switch in facing]):
                yield from (_absent(name, idle) for name in skipped)
            elif dropped := _dropped_alike(facing):
                yield _unnamed(dropped)


def _skipped_names(switches: Iterable[Node], names: set[str]) -> list[str]:
    matches = [_LAST_NUMBER.fullmatch(switch.name) for switch in switches]
    numbered = [match for match in matches if match]
    if len(numbered) < len(matches) or len({match[1] for match in numbered}) != 1:
        return []
    numbers, digits = {int(match[2]) for match in numbered}, min(len(match[2]) for match in numbered)
    first = 1 if min(numbers) == 2 else min(numbers)
    candidates = (f"{numbered[0][1]}{n:0{digits}}" for n in range(first, max(numbers)) if n not in numbers)
    skipped = [name for name in candidates if name not in names]
    return skipped if len(skipped) <= min(_MOST_GONE_AT_ONCE, len(numbers)) else []


def _idle_ports(switch: Node) -> list[End]:
    """Those below the last port in use. Any beyond it are taken to be spare."""
    last = max((port for port, each in switch.ports.items() if not each.status.is_down), default=0)
    return [end for port in range(1, last) if (end := End(switch, port)).is_idle]


def _dropped_alike(switches: Sequence[Node]) -> list[End]:
    """One port number that has had a link on each of the switches, and has none on any."""
    counted = {port for reading in switches[0].readings for port in reading.counts}
    for port in sorted(counted) if len(switches) > 1 else ():
        if all((end := End(switch, port)).is_idle and drops_at(end) for switch in switches):
            return [End(switch, port) for switch in switches]
    return []


def _absent(name: str, idle: list[list[End]]) -> Observation:
    were_up = all(any(map(drops_at, ends)) for ends in idle)
    detail = (
        f"No such switch answers, though the names of the others leave room for it. Each of the {len(idle)} switches "
        f"that would face it has idle ports{' that have had a link' if were_up else ''}, "
        f"such as {idle[0][0].place.label}."
    )
    return _gone(suggests if were_up else hints, Place(name, is_switch=True), detail, [ends[0] for ends in idle])


def _unnamed(dropped: list[End]) -> Observation:
    detail = f"On all {len(dropped)} switches of its row this port has had a link and is down, as when a switch dies."
    return _gone(hints, dropped[0].place, detail, dropped)


def _gone(stance: Stance, place: Place, detail: str, facing: list[End]) -> Observation:
    return stance(
        "topology.link-missing",
        Subject((place,)),
        detail,
        *(end.quote for end in facing[:3]),
        values=blanks_of(facing[:1]),
        fix=f"If a switch belongs behind {facing[0].place.label}, check its power.",
        cost=_COST_OF_A_SWITCH,
    )
