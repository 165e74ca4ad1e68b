"""A switch that has gone, where no plan or earlier scan says that it was ever there."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ibdoctor.checks.fabric.rows import SwitchRow
from ibdoctor.model.fabric import End, Node, Subnet
from ibdoctor.model.observations import Observation, hints, suggests
from ibdoctor.model.subjects import Place, Subject

_LAST_NUMBER = re.compile(r"(.*\D)(\d{1,4})")
_MOST_GONE_AT_ONCE = 2
_COST_OF_A_SWITCH = 1000


def absent_switches(subnet: Subnet, rows: Sequence[SwitchRow]) -> Iterator[Observation]:
    """It leaves a gap in the names of its row, and idle ports on every switch of the row that faced it."""
    names = {node.name for node in subnet.nodes}
    for row in rows:
        for peers, facing in ((list(row.uplinks), list(row.usual)), (list(row.usual), list(row.uplinks))):
            for name in _skipped_names(peers, names):
                idle = [_idle_ports(switch) for switch in facing]
                if all(idle):
                    yield _absent(name, idle)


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
    last = max(port for port, each in switch.ports.items() if not each.status.is_down)
    return [end for port in range(1, last) if (end := End(switch, port)).is_idle]


def _absent(name: str, idle: list[list[End]]) -> Observation:
    were_up = all(any(map(_was_up, ends)) for ends in idle)
    detail = (
        f"The names of its row skip it, and each of the {len(idle)} switches that would face it has idle ports, "
        f"such as {idle[0][0].place.label}{', that have had a link before' if were_up else ''}."
    )
    return (suggests if were_up else hints)(
        "topology.link-missing",
        Subject((Place(name, is_switch=True),)),
        detail,
        *(ends[0].quote for ends in idle[:3]),
        fix="If there is such a switch, check its power.",
        cost=_COST_OF_A_SWITCH,
    )


def _was_up(end: End) -> bool:
    counted = (reading.counts.get(end.port) for reading in end.node.readings)
    return any(counts and counts.value.get("LinkDownedCounter") for counts in counted)
