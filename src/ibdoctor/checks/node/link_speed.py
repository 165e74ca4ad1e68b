"""A host's link that is slower than it should be, and the part that holds it back."""

import re
from collections.abc import Iterator

from ibdoctor.knowledge.hardware import Chip, adapter_chips, cable_family, chip_named, chip_of, switch_chips
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Fact, Value, value_of
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, cannot_tell, hints, rules_out, shows, suggests
from ibdoctor.model.rates import Speed, describe
from ibdoctor.model.statements import Complaint, Remark, Statement
from ibdoctor.model.subjects import EVERYWHERE, Subject

DEGRADED = "link.speed-degraded"
INCOMPATIBLE = "link.incompatible-ends"
_FELL_BACK_OPCODES = (34, 35)
_LEAST_BATCH = 3


class HostLink(Value, frozen=True):
    subject: Subject
    port: Port
    speed: Fact[Speed]
    chip: Chip | None
    is_mlx5: bool

    @property
    def cable_best(self) -> Fact[Speed] | None:
        cable = self.port.cable
        if cable and cable.speeds:
            return Fact(max(cable.speeds.value), cable.speeds.quote)
        family = cable_family(cable.part.value) if cable and cable.part else None
        return Fact(max(family.speeds), cable.part.quote) if cable and cable.part and family and family.speeds else None

    @property
    def adapter_best(self) -> Speed | None:
        if self.chip and self.chip.speeds:
            return max(self.chip.speeds)
        offered = self.port.supported_speeds or self.port.enabled_speeds
        return max(*(offered.value if offered else (Speed.SDR,)), Speed.FDR if self.is_mlx5 else Speed.SDR)


def slow_links(cluster: Cluster) -> Iterator[Observation]:
    links = [link for host in cluster.hosts for link in _links(host, cluster)]
    far_end = _far_end(cluster)
    slow = [(link, verdict) for link in links if (verdict := _degraded(link, far_end, cluster))]
    slow_chips = {link.chip for link, _ in slow}
    twins_are_fine = len([link for link in links if link.chip in slow_chips]) > len(slow)
    hosts = {link.subject.places[0].node for link, _ in slow}
    is_batch = not twins_are_fine and (
        len(hosts) >= _LEAST_BATCH or (cluster.said(Remark.ALL_NODES) is not None and not cluster.said(Remark.ONE_NODE))
    )
    for link, verdict in slow:
        yield verdict
        yield from _held_back_by(link, far_end, cluster, is_batch=is_batch, twins_are_fine=twins_are_fine)
    if not links and (said := cluster.said(Remark.LINK_SPEED)):
        yield suggests(DEGRADED, EVERYWHERE, f"The link is said to run at {said.value.upper()}.", said.quote)


def _links(host: Host, cluster: Cluster) -> Iterator[HostLink]:
    for adapter, port in host.infiniband_ports():
        if (
            port.has_link
            and not _is_judged_from_both_ends(port, cluster)
            and (speed := port.speed or _speed_at_four_lanes(port))
        ):
            chip = chip_of(adapter) or _chip_said(adapter, cluster)
            yield HostLink(host.subject(adapter, port), port, speed, chip, adapter.name.startswith("mlx5"))


def _is_judged_from_both_ends(port: Port, cluster: Cluster) -> bool:
    """A sweep knows what the switch offers, so guesses from one end add nothing unless the cable was read."""
    return not port.cable and port.guid is not None and cluster.fabric.link_of(port.guid.value) is not None


def _speed_at_four_lanes(port: Port) -> Fact[Speed] | None:
    speed = _speed_named(f"{port.rate.value:g}") if port.rate and value_of(port.lanes) in (None, 4) else None
    return Fact(speed, port.rate.quote) if port.rate and speed else None


def _speed_named(text: str) -> Speed | None:
    if text.upper() in Speed.__members__:
        return Speed[text.upper()]
    rate = re.match(r"\d+", text)
    return next((speed for speed in Speed if rate and speed.rate(4) == int(rate[0])), None)


def _chip_said(adapter: Adapter, cluster: Cluster) -> Chip | None:
    named = (chip_named(said.value, adapter_chips()) for said in cluster.all_said(Remark.ADAPTER_MODEL))
    fitting = {
        chip for chip in named if chip and (not adapter.name.startswith("mlx") or adapter.name.startswith(chip.driver))
    }
    return fitting.pop() if len(fitting) == 1 else None


def _far_end(cluster: Cluster) -> Fact[Speed] | None:
    """The best speed of the switch, by what other nodes reach on it or by its model."""

    def speed_in(said: Statement) -> Speed | None:
        if said.kind is not Remark.SWITCH_MODEL:
            return _speed_named(said.value)
        chip = chip_named(said.value, switch_chips())
        return max(chip.speeds) if chip else None

    kinds = (Remark.OTHERS_REACH, Remark.SWITCH_SPEED, Remark.SWITCH_MODEL)
    statements = (said for kind in kinds for said in cluster.all_said(kind))
    return next((Fact(speed, said.quote) for said in statements if (speed := speed_in(said))), None)


def _degraded(link: HostLink, far_end: Fact[Speed] | None, cluster: Cluster) -> Observation | None:
    """A fast adapter on a slower switch is no fault, so the chip's ceiling alone proves nothing."""
    speed, best = link.speed.value, link.adapter_best or Speed.SDR
    rate = link.port.rate or link.speed
    runs = (
        f"It runs at {describe(speed, value_of(link.port.lanes) or 4)}"
        if link.port.speed
        else f"It runs at {rate.value:g} Gb/s"
    )
    if value_of(link.port.status_opcode) in _FELL_BACK_OPCODES:
        return shows(
            DEGRADED, link.subject, f"{runs}, and the firmware calls that degraded.", rate, link.port.status_opcode
        )
    target = min(best, far_end.value) if far_end else None
    # QDR and FDR10 both display as 40 Gb/s, and 100 Gb/s may be HDR100.
    ambiguous = (target is Speed.FDR10 and speed is Speed.QDR) or (not link.port.speed and speed >= Speed.EDR)
    if far_end and target and speed < target and not ambiguous:
        return suggests(
            DEGRADED, link.subject, f"{runs}, where the adapter and the switch can do {target.name}.", rate, far_end
        )
    if speed <= Speed.DDR and best >= Speed.QDR and (speed is Speed.SDR or not far_end):
        stance = suggests if speed is Speed.SDR or cluster.said(Complaint.SLOW) else hints
        return stance(DEGRADED, link.subject, f"{runs}, far below the adapter's {best.name}.", rate)
    if (
        not far_end
        and speed < best
        and link.chip
        and (slow := cluster.said(Complaint.SLOW, Remark.PERFORMANCE))
        and speed < Speed.EDR
    ):
        return hints(
            DEGRADED,
            link.subject,
            f"{runs}; the adapter can do {best.name} if the switch and the cable can.",
            rate,
            slow.quote,
        )
    enabled, cable = link.port.enabled_speeds, link.cable_best
    if not far_end and cluster.doubt and enabled and cable and speed < min(max(enabled.value), cable.value):
        detail = f"{runs}; the port and the cable can do more if the switch can."
        return hints(DEGRADED, link.subject, detail, rate, enabled, cable)
    return None


def _held_back_by(
    link: HostLink, far_end: Fact[Speed] | None, cluster: Cluster, *, is_batch: bool, twins_are_fine: bool
) -> Iterator[Observation]:
    subject, cable, enabled = link.subject, link.cable_best, link.port.enabled_speeds
    adapter = link.chip.name if link.chip else "The adapter"
    usable = link.chip.speeds if link.chip and link.chip.speeds else frozenset(Speed)
    proof = (link.port.rate or link.speed, cable)
    if far_end and link.speed.value >= max((each for each in usable if each <= far_end.value), default=Speed.SDR):
        detail = (
            f"{adapter} does not offer the switch's {far_end.value.name}; "
            f"{link.speed.value.name} is the best speed that they share."
        )
        yield suggests(INCOMPATIBLE, subject, detail, link.speed, far_end)
        return
    if cable and link.speed.value >= max((each for each in usable if each <= cable.value), default=Speed.SDR):
        gap = "" if cable.value in usable else f", which {adapter} does not offer"
        yield shows(
            "cable.too-slow",
            subject,
            f"The cable stops at {cable.value.name}{gap}, so the link runs at {link.speed.value.name}.",
            *proof,
        )
        yield rules_out(INCOMPATIBLE, subject, "the cable alone explains the speed")
        return
    yield cannot_tell(INCOMPATIBLE, subject, "the switch's side of the link was not seen")
    if cable:
        yield rules_out("cable.too-slow", subject, f"it claims {cable.value.name}")
        yield rules_out("cable.ethernet-only", subject, "it claims InfiniBand speeds")
    if cable and enabled and max(enabled.value) <= link.speed.value:
        detail = (
            f"The port is set to offer no more than {max(enabled.value).name}, "
            f"though the cable can do {cable.value.name}."
        )
        yield suggests(
            INCOMPATIBLE,
            subject,
            detail,
            enabled,
            cable,
            fix="Enable the port's full set of speeds again (mlxlink --speeds), then reset the link.",
        )
        return
    yield from _by_who_else_is_slow(link, cluster, is_batch=is_batch, twins_are_fine=twins_are_fine)


def _by_who_else_is_slow(
    link: HostLink, cluster: Cluster, *, is_batch: bool, twins_are_fine: bool
) -> Iterator[Observation]:
    subject, cable, enabled = link.subject, link.cable_best, link.port.enabled_speeds
    rate, alone = link.port.rate or link.speed, cluster.said(Remark.ONE_NODE)
    common = (
        f"Adapter and cable both offer {min(max(enabled.value), cable.value).name}, yet it"
        if cable and enabled
        else "It"
    )
    runs = f"{common} runs at {describe(link.speed.value, value_of(link.port.lanes) or 4)}."
    if is_batch:
        said = cluster.said(Remark.ALL_NODES)
        detail = (
            f"{runs} The whole batch is affected, "
            "so the fault lies between this adapter type and the switch or its firmware."
        )
        yield (suggests if cable else hints)(INCOMPATIBLE, subject, detail, rate, enabled, cable, said and said.quote)
        yield from (
            rules_out(each, subject, "a whole batch does not fail alike by chance")
            for each in ("link.errors", "cable.module-fault")
        )
    elif twins_are_fine or alone:
        yield rules_out(INCOMPATIBLE, subject, "nodes of the same kind reach full speed")
        detail = f"{runs} Its twins do not, which points to this one cable or port."
        yield (suggests if cable else hints)("link.errors", subject, detail, rate, cable, alone and alone.quote)


CHECKS = (slow_links,)
