"""Ports with no link. Spare ports are normal, so each needs evidence that it should be up."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.ports import HostPort, ports_of
from ibdoctor.checks.node.virtual_ports import virtual_reasons
from ibdoctor.knowledge.hardware import opcodes
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Proof, Value, value_of
from ibdoctor.model.hardware import PhysicalState, Port
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, Stance, allows, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Complaint, Remark

DOWN = "link.down"
_NO_LID = (None, 0, 0xFFFF)


class Expectation(Value, frozen=True):
    """Why a port should be up."""

    stance: Stance
    because: str
    proof: Proof = None


@each_host
def ports_without_link(host: Host, cluster: Cluster) -> Iterator[Observation]:
    ports = ports_of(host)
    for each in ports:
        if not each.is_down:
            continue
        expectation = should_be_up(each, ports, cluster)
        if expectation is None:
            if not each.port.is_ethernet and not each.is_virtual:
                yield suggests("link.unused", each.subject, "It has no link.", each.state)
            continue
        physical = each.port.physical
        state = f" ({physical.value.name.lower().replace('_', ' ')})" if physical else ""
        detail = f"It is down{state}, and {expectation.because}."
        if not each.is_virtually_down:
            yield expectation.stance(DOWN, each.subject, detail, each.state, physical, expectation.proof)
        if expectation.stance > hints:
            yield from _reasons(each, cluster)


def should_be_up(down: HostPort, ports: list[HostPort], cluster: Cluster) -> Expectation | None:
    port, complaint = down.port, cluster.said(Complaint.LINK_DOWN)
    linked = [each for each in ports if each.port.has_link]
    if before := next((each for each in port.earlier if each.has_link), None):
        return Expectation(shows, "it had a link in an earlier reading", before.state or before.physical)
    if port.is_ethernet:
        is_all = not linked and all(each.port.is_ethernet for each in ports)
        trouble = complaint or cluster.said(*Complaint)
        return Expectation(suggests, "no other port is up", trouble.quote) if trouble and is_all else None
    if addressed := next((each for each in down.interfaces if value_of(each.addresses)), None):
        return Expectation(shows, f"{addressed.name} on it has an address", addressed.addresses)
    if not any(not each.port.is_ethernet for each in linked):
        # A host that runs RoCE often has a spare port left in InfiniBand mode.
        stance = shows if complaint or not linked else suggests if cluster.said(*Complaint) else hints
        return Expectation(stance, "the host has no other InfiniBand link")
    return _beside_working_ports(down, linked, cluster)


def _beside_working_ports(down: HostPort, linked: list[HostPort], cluster: Cluster) -> Expectation | None:
    complaint, port = cluster.said(Complaint.LINK_DOWN), down.port
    # A port that waits for a subnet manager, or cannot join its group, is what people call down too.
    waiting = (each for each in ports_of(down.host) if each.port.has_link or each.is_virtually_down)
    is_explained = down.host.events("join-failed") or cluster.said(Remark.SPARE_PORT)
    if complaint and all(each.port.is_active for each in waiting) and not is_explained:
        return Expectation(suggests, "the report says that a link is down", complaint.quote)
    if down.is_virtually_down and (complaint or not down.is_virtual):
        return Expectation(suggests, "its cable has a link")
    if value_of(port.lid) not in _NO_LID and value_of(port.sm_lid) not in _NO_LID and not down.is_virtual:
        return Expectation(suggests, "it still holds the LID of an earlier link", port.lid)
    twins = [each for each in linked if each.adapter is not down.adapter and each.chip is down.chip]
    if len(twins) > 2 and (trouble := cluster.said(*Complaint)):
        return Expectation(hints, f"{len(twins)} ports of its kind are up", trouble.quote)
    # A second port is often spare. A second card was bought to be used, and a job may have picked it.
    if _is_a_card_of_its_own(down, linked) and (retry := cluster.first_logged("retry")):
        return Expectation(hints, "a job that picks this adapter reaches nobody", retry)
    return None


def _is_a_card_of_its_own(down: HostPort, linked: list[HostPort]) -> bool:
    board = value_of(down.adapter.system_guid)
    return board is not None and all(value_of(each.adapter.system_guid) != board for each in linked)


def _has_an_empty_cage(port: Port) -> bool:
    opcode = port.status_opcode and opcodes().get(port.status_opcode.value)
    return opcode is not None and opcode.shows == "cable.unplugged"


def _reasons(down: HostPort, cluster: Cluster) -> Iterator[Observation]:
    subject, port = down.subject, down.port
    physical = value_of(port.physical)
    yield rules_out("sm.missing", subject, "a port needs a link before a subnet manager can reach it")
    said_virtual = down.adapter.part_id is None and cluster.said(Remark.VIRTUAL_FUNCTION)
    if down.is_virtual or said_virtual or physical is PhysicalState.LINK_UP:
        yield from virtual_reasons(down)
        return
    for finding in ("link.vf-disabled", "link.vf-no-guid", "sm.virtualization-off"):
        yield rules_out(finding, subject, "it is a physical port with no link")
    if unplugged := down.unplugged:
        yield suggests("cable.unplugged", subject, "The driver last saw its cage empty.", unplugged.last.quote)
    elif port.cable and (module := port.cable.part or port.cable.speeds):
        yield rules_out("cable.unplugged", subject, f"the port reads its module (line {module.quote.line})")
    if physical is PhysicalState.DISABLED and not port.is_ethernet and not _has_an_empty_cage(port):
        # mlx5 firmware also disables a port whose cage is empty or whose module it refuses.
        stance = shows if down.chip and down.chip.driver != "mlx5" else suggests
        yield stance("link.disabled", subject, "Its physical state is Disabled.", port.physical)
        for event in down.host.events("slot-power")[:1]:
            yield hints("pci.power", subject, "The slot is short of power, and the port is off.", event.quote)
    elif physical is PhysicalState.POLLING:
        yield rules_out("link.disabled", subject, "this end is polling for a partner")
    elif physical in (PhysicalState.TRAINING, PhysicalState.ERROR_RECOVERY):
        detail = "It sees a partner and cannot finish training."
        yield allows("link.incompatible-ends", subject, detail, port.physical)
        yield allows("link.errors", subject, detail, port.physical)
    if not port.is_ethernet and (wanted := cluster.said(Remark.WANTS_ETHERNET)):
        detail = "The port is set to InfiniBand, and Ethernet is wanted."
        yield suggests("adapter.wrong-port-type", subject, detail, port.link_layer or down.state, wanted.quote)


CHECKS = (ports_without_link,)
