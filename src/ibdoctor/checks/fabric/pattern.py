"""Missing and stray cables between switches, judged by the fabric's own pattern."""

from collections import Counter
from collections.abc import Iterator

from ibdoctor.checks.fabric.absent_switches import absent_switches
from ibdoctor.checks.fabric.idle import absent_cable
from ibdoctor.checks.fabric.links import cost_at, family, numbered
from ibdoctor.checks.fabric.rows import SwitchRow, is_a_tree, switch_rows
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.fabric import End, Fabric, Node, Subnet
from ibdoctor.model.observations import Observation, Stance, hints, suggests
from ibdoctor.model.subjects import Subject

MISWIRED = "topology.miswired"
_MOST_STRAYS_PER_UPLINK = 0.25
_MOST_SLIPS = 2
_FEWEST_TO_MAKE_A_RULE = 3


def cabling_pattern(cluster: Cluster) -> Iterator[Observation]:
    """Of the switches whose cables to other switches it has, a plan says more than any pattern."""
    between_switches = (
        cable.ends for cable in cluster.fabric.intended if cable.is_planned and all(end.is_switch for end in cable.ends)
    )
    planned = {end.place.node.casefold() for ends in between_switches for end in ends}
    for each in _departures(cluster.fabric):
        if not all(place.node.casefold() in planned for place in each.subject.places):
            yield each


def _departures(fabric: Fabric) -> Iterator[Observation]:
    for subnet in fabric.subnets:
        rows = [row for row in switch_rows(subnet) if row.is_regular] if subnet.complete and is_a_tree(subnet) else []
        for row in rows:
            yield from _missing_uplinks(row)
            yield from _crossed_uplinks(fabric, row)
        if rows:
            yield from _strays(fabric, subnet, rows)
            yield from absent_switches(subnet, rows)


def _missing_uplinks(row: SwitchRow) -> Iterator[Observation]:
    gaps: dict[Node, list[tuple[Stance, End]]] = {}
    for switch, profile in row.profiles.items():
        if profile.total() < row.usual.total() and (stance := _stance_on_fewer(row, switch)):
            for upper, end in _gaps_of(row, switch):
                gaps.setdefault(upper, []).append((stance, end))
    for upper, lacking in gaps.items():
        lacking.sort(key=lambda gap: (numbered(gap[1].node.name), gap[1].port))
        for (stance, end), far in zip(lacking, _vacant_ports(row, upper, len(lacking)), strict=True):
            detail = (
                f"Cables from {end.node.name} to {upper.name}: {row.profiles[end.node][upper]}, "
                f"where switches like it have {row.usual[upper]}."
            )
            example = row.usual_ports[end.port][1].quote if end.port else end.node.quote
            yield absent_cable(stance, Subject((end.place, far.place)), (end, far), detail, example)


def _stance_on_fewer(row: SwitchRow, switch: Node) -> Stance | None:
    """A switch with few hosts may be given fewer uplinks on purpose, and then they are spread evenly."""
    profile, usual = row.profiles[switch], row.usual
    is_spread = profile.keys() == usual.keys() and len(set(profile.values())) == 1
    if is_spread and (len(usual) > 1 or profile.total() * 2 <= usual.total()):
        is_full = _ports_below(row, switch) >= max(_ports_below(row, each) for each in row.uplinks)
        has_namesakes = any(family(each) == family(switch) for each in row.uplinks if each is not switch)
        is_the_exception = row.lacks_one_cable and len(row.uplinks) > _FEWEST_TO_MAKE_A_RULE
        return (suggests if is_the_exception else hints) if is_full and has_namesakes else None
    return suggests if profile.total() * 2 >= usual.total() and not profile - usual else hints


def _ports_below(row: SwitchRow, switch: Node) -> int:
    return sum(not port.status.is_down for port in switch.ports.values()) - len(row.uplinks[switch])


def _gaps_of(row: SwitchRow, switch: Node) -> Iterator[tuple[Node, End]]:
    """A port that has a link to the wrong place, or to something silent, is another check's."""
    uplinks = row.uplinks[switch]
    for upper, count in (row.usual - row.profiles[switch]).items():
        ends = [End(switch, port) for port, (to, _) in row.usual_ports.items() if to is upper and port not in uplinks]
        if ends:
            yield from ((upper, end) for end in ends[:count] if end.is_idle)
        elif not switch.incidents:
            yield upper, End(switch, 0)


def _vacant_ports(row: SwitchRow, upper: Node, count: int) -> list[End]:
    """The far ends of the missing cables, if just that many ports are free among those that the row uses."""
    far_ends = [end for ports in row.uplinks.values() for end in ports.values()]
    used = sorted(end.port for end in far_ends if end.node is upper)
    for ports in (
        range(used[0], used[-1]),
        range(1, used[-1]),
        sorted({end.port for end in far_ends}),
        range(1, max(upper.port_count, *upper.ports) + 1),
    ):
        if len(vacant := [End(upper, port) for port in ports if End(upper, port).is_idle]) == count:
            return vacant
    return [End(upper, 0)] * count


def _crossed_uplinks(fabric: Fabric, row: SwitchRow) -> Iterator[Observation]:
    for switch, profile in row.profiles.items() if row.is_even else ():
        if profile == row.usual:
            continue
        extra, short = profile - row.usual, row.usual - profile
        # Many cables to other switches look less like slips than like another design.
        stance = suggests if extra.total() <= _MOST_SLIPS else hints
        for port, far in row.uplinks[switch].items():
            upper, example = row.usual_ports.get(port, (None, None))
            if upper and example and extra[far.node] and short[upper]:
                end = End(switch, port)
                detail = f"On switches like {switch.name}, port {port} goes to {upper.name}."
                fix = f"Move the cable of {end.place.label} from {far.place.label} to a free port of {upper.name}."
                proof = (end.quote, example.quote)
                yield stance(MISWIRED, fabric.subject(end), detail, *proof, fix=fix, cost=cost_at(fabric, end))


def _strays(fabric: Fabric, subnet: Subnet, rows: list[SwitchRow]) -> Iterator[Observation]:
    """A fat tree has no cable within a tier. Where many switches have one, this is some other topology."""
    row_of = {switch: row for row in rows for switch in row.uplinks}
    in_a_tree = row_of.keys() | {upper for row in rows for upper in row.usual}
    level = [link for link in subnet.links if link.joins_switches and link.ends[0].node.tier == link.ends[1].node.tier]
    pairs = {frozenset(end.node for end in link.ends) for link in level}
    tier_sizes = Counter(node.tier for node in in_a_tree)
    uplinks = sum(len(ports) for row in rows for ports in row.uplinks.values())
    for link in level if len(level) <= max(1, _MOST_STRAYS_PER_UPLINK * uplinks) else ():
        if any(end.node not in in_a_tree for end in link.ends) or len(pairs) > max(
            1, tier_sizes[link.ends[0].node.tier] / 4
        ):
            continue
        meant = [
            f"{end.place.label} to {usual[0].name}"
            for end in link.ends
            if end.node in row_of and (usual := row_of[end.node].usual_ports.get(end.port))
        ]
        fix = f"Remove it, and cable {' and '.join(meant)}." if meant else "Remove it, unless it is there on purpose."
        detail = "The cable joins two switches of one tier, which the rest of the fabric never does."
        yield suggests(MISWIRED, link.subject, detail, link.quote, fix=fix, cost=cost_at(fabric, link.ends[0]))


CHECKS = (cabling_pattern,)
