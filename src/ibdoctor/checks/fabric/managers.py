"""Whether one subnet manager rules each subnet, and has configured every port."""

from collections.abc import Iterator

from ibdoctor.checks.fabric.links import blanks_at, cost_at
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.fabric import UNICAST_LIDS, Fabric, Link, Node, Subnet, Trouble
from ibdoctor.model.hardware import PortState
from ibdoctor.model.observations import Observation, cannot_tell, hints, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE, Subject
from ibdoctor.model.subnet import ManagerState

MISSING = "sm.missing"
_FINISH = "Check that the master still sweeps, and look in its log for why it does not finish this port."
_WAIT = "Sweep again in a minute or two. If there is still no master, look in this manager's log, and restart it."
_RESTART = (
    "Look in its log for why it stopped, and restart it: `systemctl restart opensm` on a host. "
    "A standby on another node would have taken over."
)
_UNFINISHED: dict[PortState | None, str] = {PortState.INIT: "Initialize", PortState.ARMED: "Armed"}


def subnet_managers(cluster: Cluster) -> Iterator[Observation]:
    for subnet in cluster.fabric.subnets:
        links = subnet.cables()
        stuck = [(link, state) for link in links if (state := _unfinished(link))]
        masters = _in_state(subnet, ManagerState.MASTER)
        if subnet.swept and links and not masters:
            yield _no_master(subnet, len(stuck))
        elif stuck and len(stuck) == len(links) and (len(links) > 1 or not links[0].ends[0].node.is_switch):
            stance = shows if subnet.complete else suggests
            yield stance(MISSING, EVERYWHERE, f"Every link is up and in the {stuck[0][1]} state.", stuck[0][0].quote)
        else:
            yield from (_stuck(cluster.fabric, link, state, masters) for link, state in stuck)
        yield from _rivals(subnet, masters)
        if subnet.complete and subnet.time and not subnet.swept and not stuck:
            yield from _without_lids(subnet, links)


def _unfinished(link: Link) -> str | None:
    near, far = link.ends[0].status.state, link.ends[1].status.state
    return _UNFINISHED.get(near) or _UNFINISHED.get(far)


def _in_state(subnet: Subnet, state: ManagerState | None) -> list[Node]:
    return [node for node in subnet.nodes if node.manager and node.manager.state is state]


def _subject(node: Node) -> Subject:
    return Subject((node.place(),))


def _no_master(subnet: Subnet, stuck: int) -> Observation:
    origin = subnet.nodes[0]
    troubles = {incident.trouble for node in subnet.nodes for incident in node.incidents}
    if Trouble.LOCKED in troubles:
        return cannot_tell(MISSING, EVERYWHERE, "the subnet manager may be behind a port that M_Keys protect")
    waiting = f" Links that wait to be configured: {stuck:,}." if stuck else " Traffic flows until something changes."
    for state, says, fix in (
        (ManagerState.DISCOVERING, "is still discovering the subnet, and none is master.", _WAIT),
        (ManagerState.STANDBY, "stands by, and has not taken over from a master that is gone.", _WAIT),
        (None, "is still advertised, and does not answer.", _RESTART),
    ):
        for node in _in_state(subnet, state)[:1]:
            detail = f"The subnet manager here {says}{waiting}"
            return suggests(MISSING, _subject(node), detail, node.manager and node.manager.quote, node.quote, fix=fix)
    is_unseen = not troubles.isdisjoint((Trouble.SILENT, Trouble.STOPPED))
    former = next((node for node in subnet.nodes if node.lid and node.lid == origin.sm_lid), None)
    if former:
        detail = f"Ports still name this one, LID {former.lid}, as their subnet manager, and none runs here.{waiting}"
        return shows(MISSING, _subject(former), detail, origin.quote, former.quote, fix=_RESTART)
    if is_unseen and origin.sm_lid:
        detail = f"The subnet manager, LID {origin.sm_lid}, is not in the part of the subnet that answers."
        return hints(MISSING, EVERYWHERE, detail, subnet.quote)
    detail = f"None of the {len(subnet.nodes):,} nodes runs a subnet manager.{waiting}"
    return (suggests if is_unseen else shows)(MISSING, EVERYWHERE, detail, subnet.quote, subnet.links[0].quote)


def _stuck(fabric: Fabric, link: Link, state: str, masters: list[Node]) -> Observation:
    master = f", although {masters[0].name} is master" if masters else ""
    return suggests(
        MISSING,
        link.subject,
        f"The link is up and stays in the {state} state{master}.",
        *(end.quote for end in link.ends),
        values=blanks_at(fabric, link.ends[0]),
        fix=_FINISH,
        cost=cost_at(fabric, link.ends[0]),
    )


def _rivals(subnet: Subnet, masters: list[Node]) -> Iterator[Observation]:
    standbys = _in_state(subnet, ManagerState.STANDBY)
    if len(masters) > 1:
        detail = f"{' and '.join(node.name for node in masters)} are all master."
        proof = [quote for node in masters if node.manager for quote in (node.quote, node.manager.quote)]
        yield from (shows("sm.multiple-masters", _subject(node), detail, *proof) for node in masters)
    elif masters and _in_state(subnet, None):
        yield cannot_tell("sm.multiple-masters", EVERYWHERE, "a port advertises a subnet manager that does not answer")
    elif masters and standbys:
        detail = f"{masters[0].name} is master and {standbys[0].name} stands by."
        yield shows(
            "sm.standby", EVERYWHERE, detail, *(n.manager and n.manager.quote for n in (masters[0], standbys[0]))
        )


def _without_lids(subnet: Subnet, links: list[Link]) -> Iterator[Observation]:
    """ibnetdiscover prints no states, but a port that no manager has reached has no LID."""
    unreached = [link for link in links if link.ends[1].node.lid not in UNICAST_LIDS]
    if unreached and len(unreached) == len(links):
        yield suggests(MISSING, EVERYWHERE, "No port has been given a LID.", subnet.quote, links[0].quote)
    else:
        for link in unreached:
            yield hints(MISSING, link.subject, "The link is up, and has no LID.", link.quote, fix=_FINISH)


CHECKS = (subnet_managers,)
