"""Ports that have a link and no subnet manager, and a subnet manager that has no link."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.logs.timeline import Timeline
from ibdoctor.checks.node.port_type import only_ethernet
from ibdoctor.checks.node.ports import HostPort, ports_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Proof, value_of
from ibdoctor.model.hardware import PortState
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.rates import Speed
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subnet import ManagerSettings, ManagerState, SubnetManager

MISSING = "sm.missing"
WRONG_PORT = "sm.wrong-port"
_RUNS_A_MANAGER = 0x2
_ONCE_SERVED = (
    "Run `sminfo` on {peer}, whose port is active. If no master answers, it died after setting that port up: "
    "restart it. If one does, read its log, and check that this cable leads to the same subnet."
)


def waiting_ports(cluster: Cluster) -> Iterator[Observation]:
    served = (host for host in cluster.hosts if any(port.is_active for _, port in host.infiniband_ports()))
    peer = next((host for host in served if " " not in host.name), None)
    for host in cluster.hosts:
        yield from _waiting_ports(host, peer, cluster)


def _waiting_ports(host: Host, served: Host | None, cluster: Cluster) -> Iterator[Observation]:
    ports = [each for each in ports_of(host) if not each.port.is_ethernet]
    has_active = any(each.port.is_active for each in ports)
    for each in ports:
        state = value_of(each.port.state)
        if state is PortState.INIT and each.is_virtual and each.port.sm_lid and each.port.sm_lid.value:
            yield rules_out(MISSING, each.subject, "the port has been given a subnet manager's LID")
            yield from _why_unmanaged(each, ports, cluster)
        elif state is PortState.INIT:
            detail = "The link is up and the port is still Initializing: no subnet manager has configured it."
            stance = hints if _knows_a_live_master(each, cluster) else suggests if has_active or served else shows
            fix = _ONCE_SERVED.format(peer=served.name) if served and not has_active else ""
            yield stance(MISSING, each.subject, detail, each.state, each.port.physical, fix=fix)
            yield from _why_unmanaged(each, ports, cluster)
        elif state is PortState.ARMED:
            detail = "The port is Armed: a subnet manager began to configure it and did not finish."
            yield suggests(MISSING, each.subject, detail, each.state)
            yield hints("sm.unstable", each.subject, detail, each.state)
        elif each.is_virtual and each.port.is_active:
            yield rules_out(MISSING, each.subject, "a virtual function is active, and may not query the manager")
    if only_ethernet(host):
        yield rules_out(MISSING, host.subject(), "Ethernet ports need no subnet manager")


def _knows_a_live_master(waiting: HostPort, cluster: Cluster) -> bool:
    """A port keeps the LID of a manager that has died, so one must be seen to answer there."""
    lid = value_of(waiting.port.sm_lid)
    managers = cluster.all(SubnetManager) if lid != 0 and cluster.statements else ()
    return any(lid in (each.lid, None) and each.state.value is ManagerState.MASTER for _, each in managers)


def _why_unmanaged(waiting: HostPort, ports: list[HostPort], cluster: Cluster) -> Iterator[Observation]:
    host, subject = waiting.host, waiting.subject
    for other in ports:
        if other is not waiting and (proof := _manager_on(other)) and not _manager_on(waiting):
            detail = f"OpenSM runs on {other.adapter.label}/{other.port.number}, and serves only that port's subnet."
            yield suggests(WRONG_PORT, subject, detail, proof, waiting.state)
            return
    master = next((each for each in host.all(SubnetManager) if each.state.value is ManagerState.MASTER), None)
    others = cluster.said(Remark.OTHERS_WORK, Remark.MANAGER_RUNS)
    runs = master.state.quote if master else others and others.quote
    settings = host.latest(ManagerSettings)
    if waiting.is_virtual and (nameless := waiting.zero_guid):
        yield shows("link.vf-no-guid", subject, "Its GUID is zero.", nameless)
    elif waiting.is_virtual:
        is_off = settings and settings.virtualization and settings.virtualization.value != 2
        detail = "A virtual port comes up only under a subnet manager with virtualization on."
        proof = settings.virtualization if settings and is_off else runs
        yield (suggests if proof else hints)("sm.virtualization-off", subject, detail, waiting.state, proof)
    elif (said := cluster.said(Remark.MANAGER_RUNS)) and waiting.port is not ports[0].port:
        detail = "A subnet manager is said to run. OpenSM takes the host's first port unless it is given another."
        yield hints(WRONG_PORT, subject, detail, waiting.state, said.quote)
    elif runs and waiting.chip and max(waiting.chip.speeds, default=Speed.SDR) >= Speed.HDR:
        detail = f"A subnet manager runs and leaves this {waiting.chip.name} alone, as one that predates it does."
        yield hints("sm.outdated", subject, detail, waiting.state, runs)


def _manager_on(each: HostPort) -> Proof:
    """What shows that this host's OpenSM has claimed the port."""
    port, settings = each.port, each.host.latest(ManagerSettings)
    if port.capabilities and port.capabilities.value & _RUNS_A_MANAGER:
        return port.capabilities
    guid = value_of(port.guid)
    if guid and settings and value_of(settings.port_guid) == guid:
        return settings.port_guid
    claims = each.host.events("sm-port")
    return claims[-1].quote if claims and int(claims[-1].values["guid"], 16) == guid else None


@each_host
def manager_without_link(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for event in host.events("sm-port-down")[-1:]:
        subject, ports = host.subject(), [each for each in ports_of(host) if not each.port.is_ethernet]
        if ending := Timeline(host).ending(event, WRONG_PORT):
            yield shows("link.down", subject, "OpenSM's port was down.", event.quote, ending.last.quote, past=True)
        elif linked := next((each for each in ports if each.port.has_link), None):
            if not linked.port.is_active:
                detail = f"OpenSM's port is down, while {linked.adapter.label}/{linked.port.number} has a link."
                yield suggests(WRONG_PORT, subject, detail, event.quote, linked.state)
        elif ethernet := only_ethernet(host):
            yield suggests(WRONG_PORT, subject, "OpenSM has claimed an Ethernet port.", event.quote, ethernet)
        elif not any(each.is_down for each in ports):
            detail = "OpenSM's own port has no link. It takes the first port unless it is given another."
            yield suggests("link.down", subject, detail, event.quote, count=event.count)
            yield suggests(WRONG_PORT, subject, detail, event.quote, count=event.count)


@each_host
def unusable_management_port(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """The tools say the same whether the port is absent, down, Ethernet or closed to the user."""
    events = host.events("no-umad-port")
    if not events or only_ethernet(host):
        return
    quote, subject, ports = events[0].quote, host.subject(), ports_of(host)
    if any(each.port.has_link and not each.port.is_ethernet for each in ports):
        detail = "The port is up, so the tool was denied /dev/infiniband/umad*, which needs root."
        yield (suggests if cluster.said(Remark.CONTAINER) else hints)("verbs.device-access", subject, detail, quote)
        yield hints(
            "driver.module-missing", subject, "The tool finds no umad device.", quote, values={"module": "ib_umad"}
        )
    elif not any(each.is_down for each in ports) and not cluster.said(Complaint.LINK_DOWN):
        detail = "The tool finds no InfiniBand port that it may open."
        for finding in ("adapter.wrong-port-type", "driver.module-missing", "verbs.device-access"):
            yield hints(finding, subject, detail, quote, values={"module": "ib_umad"})


@each_host
def virtualization_setting(host: Host, cluster: Cluster) -> Iterator[Observation]:
    settings, complaint = host.latest(ManagerSettings), cluster.said(Complaint.LINK_DOWN, Complaint.UNREACHABLE)
    if settings and settings.virtualization and settings.virtualization.value == 2:
        yield rules_out("sm.virtualization-off", host.subject(), "opensm.conf has virt_enabled 2")
    elif settings and settings.virtualization and complaint:
        detail = "opensm.conf does not have virt_enabled 2, which virtual and Socket Direct ports need."
        yield hints("sm.virtualization-off", host.subject(), detail, settings.virtualization, complaint.quote)


CHECKS = (waiting_ports, manager_without_link, unusable_management_port, virtualization_setting)
