"""Links below their speed, told apart from those that are set slow or joined to a slower part."""

from collections import Counter
from collections.abc import Iterator

from ibdoctor.checks.fabric.links import blanks_at, chip_in, cost_at
from ibdoctor.checks.fabric.neighbourhood import Neighbourhood
from ibdoctor.checks.fabric.widths import narrow_link
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Value
from ibdoctor.model.fabric import End, Fabric, Link
from ibdoctor.model.observations import Observation, Stance, hints, rules_out, shows, suggests
from ibdoctor.model.rates import Speed, describe
from ibdoctor.model.statements import Complaint

DEGRADED = "link.speed-degraded"
_LEAST_BATCH = 3
_HARDWARE_CAUSES = ("cable.too-slow", "cable.unsupported", "cable.ethernet-only", "cable.module-fault", "link.errors")


class Shortfall(Value, frozen=True):
    stance: Stance
    target: Speed
    because: str
    held_by: tuple[End, ...] = ()
    """Ends that could do more, and are set not to."""


def degraded_links(cluster: Cluster) -> Iterator[Observation]:
    has_complained = cluster.said(Complaint.SLOW) is not None
    for subnet in cluster.fabric.subnets:
        around = Neighbourhood(subnet)
        slow = [
            (link, speed, shortfall)
            for link in around.links
            if (speed := link.speed) and (shortfall := _shortfall(link, speed, around, has_complained))
        ]
        batches = Counter(id(around.twins(link)) for link, _, _ in slow)
        for link, speed, shortfall in slow:
            yield from _slow_link(cluster.fabric, link, speed, shortfall, around)
            twins = around.twins(link)
            if batches[id(twins)] == twins.total() >= _LEAST_BATCH:
                yield from _whole_batch(cluster.fabric, link, speed, shortfall, twins.total())
        for link in around.links:
            if link.lanes and (link.lanes < 4 or link.lanes < around.most_lanes):
                yield from narrow_link(cluster.fabric, link, around)


def _shortfall(link: Link, speed: Speed, around: Neighbourhood, has_complained: bool) -> Shortfall | None:
    if speed is around.best_speed and speed > Speed.DDR and around.is_representative and not has_complained:
        return None
    near, far = link.ends[0].status.enabled_speeds, link.ends[1].status.enabled_speeds
    offered = max(near & far, default=None) if near and far else around.claim(link)[0]
    if offered and offered > speed:
        verb = "enable" if near else "support"
        return _below_the_offer(link, speed, offered, f"both ends {verb}", around, has_complained)
    return _below_its_twins(link, speed, around) or _far_too_slow(link, speed, around)


def _below_the_offer(
    link: Link, speed: Speed, offered: Speed, who: str, around: Neighbourhood, has_complained: bool
) -> Shortfall | None:
    """A speed that no link reaches is no evidence: the cables may all be rated lower."""
    reached = min(offered, around.best_speed)
    # An HDR100 or NDR200 board offers the faster lanes, but only two of them.
    may_be_half_width = speed >= Speed.EDR and offered.rate(2) == speed.rate(4) and not link.joins_switches
    if reached > speed:
        if may_be_half_width and around.is_representative and not _usual_speed(link, speed, around):
            return None
        return Shortfall(shows, reached, f"{who} {offered.name} and other links reach {reached.name}")
    if not around.is_representative or speed <= Speed.DDR:
        return Shortfall(suggests, offered, f"{who} {offered.name}")
    return Shortfall(hints, offered, f"{who} {offered.name}, though no link reaches it") if has_complained else None


def _below_its_twins(link: Link, speed: Speed, around: Neighbourhood) -> Shortfall | None:
    usual = _usual_speed(link, speed, around)
    can_do_more = _able_to_do_more(link, speed)
    if usual is None or can_do_more.count(True) == can_do_more.count(False) == 1:
        return None
    # Without the chips' ids, slower adapters are told from degraded ones only by being many.
    is_sure = all(end.node.device_id for end in link.ends) or speed is Speed.SDR
    stance = suggests if is_sure or around.twins(link)[speed, link.lanes] <= 2 else hints
    return Shortfall(stance, usual, f"links like it run at {usual.name}", _set_slow(link, speed))


def _far_too_slow(link: Link, speed: Speed, around: Neighbourhood) -> Shortfall | None:
    """Nobody chooses SDR or DDR on parts that can do more, even for a whole batch."""
    if speed > Speed.DDR:
        return None
    chips = [chip_in(end.node) for end in link.ends]
    ceilings = [max(chip.speeds) for chip in chips if chip and chip.speeds]
    can_do_more = _able_to_do_more(link, speed)
    if False in can_do_more or min(ceilings, default=Speed.XDR) <= speed:
        return None
    is_known = all(can_do_more) or len(ceilings) == 2
    target = min([max(around.best_beside(link), around.best_speed if is_known else Speed.SDR), *ceilings])
    if target >= Speed.QDR and (is_known or (speed is Speed.SDR and not all(end.node.device_id for end in link.ends))):
        return Shortfall(suggests, target, f"other links reach {target.name}", _set_slow(link, speed))
    if not around.is_representative and speed is Speed.SDR and ceilings and min(ceilings) >= Speed.QDR:
        return Shortfall(suggests, min(ceilings), f"its chip can do {min(ceilings).name}")
    return None


def _usual_speed(link: Link, speed: Speed, around: Neighbourhood) -> Speed | None:
    """The speed of the link's faster twins, if they are at least half of all and its own switch is up to it."""
    twins = around.twins(link)
    rate = speed.data_rate(link.lanes or 4)
    faster = Counter[Speed]()
    for (other, lanes), count in twins.items():
        if other and other > speed and other.data_rate(lanes or 4) > rate:
            faster[other] += count
    if faster.total() * 2 < twins.total() or around.best_beside(link) <= speed:
        return None
    return faster.most_common(1)[0][0]


def _able_to_do_more(link: Link, speed: Speed) -> list[bool | None]:
    return [max(each) > speed if (each := end.status.supported_speeds) else None for end in link.ends]


def _set_slow(link: Link, speed: Speed) -> tuple[End, ...]:
    statuses = ((end, end.status) for end in link.ends)
    return tuple(
        end
        for end, each in statuses
        if each.enabled_speeds and max(each.enabled_speeds) <= speed < max(each.supported_speeds)
    )


def _slow_link(
    fabric: Fabric, link: Link, speed: Speed, shortfall: Shortfall, around: Neighbourhood
) -> Iterator[Observation]:
    detail = f"It runs at {describe(speed, link.lanes or 4)}, where {shortfall.because}."
    fix = ""
    if shortfall.held_by:
        held = " and ".join(end.place.label for end in shortfall.held_by)
        detail += f" No more than {speed.name} is enabled on {held}."
        fix = (
            f"Unless that is meant, enable all speeds on {held} (mlxlink --speeds, or ibportstate), and reset the link."
        )
        yield from (rules_out(each, link.subject, "a port's setting explains the speed") for each in _HARDWARE_CAUSES)
    example = next((each.quote for (other, _), each in around.examples.items() if other is shortfall.target), None)
    yield shortfall.stance(
        DEGRADED,
        link.subject,
        detail,
        *(end.quote for end in link.ends),
        example,
        values=blanks_at(fabric, link.ends[0]),
        fix=fix,
        cost=cost_at(fabric, link.ends[0], 1 - speed.data_rate(1) / shortfall.target.data_rate(1)),
    )


def _whole_batch(fabric: Fabric, link: Link, speed: Speed, shortfall: Shortfall, size: int) -> Iterator[Observation]:
    """The switch's side of a pair that does not train: its model, its firmware and what it offers."""
    switch, other = link.ends
    chips = [chip_in(end.node) for end in link.ends]
    if not switch.node.is_switch or not chips[0] or not chips[1] or shortfall.stance is hints:
        return
    firmware = f" with firmware {switch.node.firmware.value}" if switch.node.firmware else ""
    enabled = switch.status.enabled_speeds
    offer = f" The switch port enables up to {max(enabled).name}." if enabled else ""
    detail = (
        f"All {size} links between {chips[1].name} and {chips[0].name}{firmware} are slow, this one at {speed.name}, "
        f"where {shortfall.because}.{offer}"
    )
    proof = (switch.quote, other.quote, switch.node.firmware)
    yield suggests("link.incompatible-ends", link.subject, detail, *proof, values=blanks_at(fabric, switch))
    for each in ("link.errors", "cable.module-fault"):
        yield rules_out(each, link.subject, "a whole batch does not fail alike by chance")


CHECKS = (degraded_links,)
