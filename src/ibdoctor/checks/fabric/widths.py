"""Links on fewer lanes than they should have."""

from collections.abc import Iterator

from ibdoctor.checks.fabric.links import blanks_at, cost_at
from ibdoctor.checks.fabric.neighbourhood import Neighbourhood
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.fabric import End, Fabric, Link
from ibdoctor.model.observations import Observation, Stance, hints, shows, suggests
from ibdoctor.model.rates import Speed

DEGRADED = "link.width-degraded"


def narrow_link(fabric: Fabric, link: Link, around: Neighbourhood) -> Iterator[Observation]:
    if verdict := _verdict(link, around):
        stance, lanes, because = verdict
        detail, fix = f"It runs on {link.lanes} of {lanes} lanes{because}.", ""
        held = " and ".join(
            end.place.label
            for end in link.ends
            if max(end.status.enabled_lanes, default=lanes) <= link.lanes < max(end.status.supported_lanes, default=0)
        )
        if held:
            detail += f" No more than {link.lanes}X is enabled on {held}."
            fix = f"Unless that is meant, enable all widths on {held} with ibportstate, and reset the link."
        yield stance(
            DEGRADED,
            link.subject,
            detail,
            *(end.quote for end in link.ends),
            values=blanks_at(fabric, link.ends[0]),
            fix=fix,
            cost=cost_at(fabric, link.ends[0], 1 - link.lanes / lanes),
        )


def narrow_ports(cluster: Cluster) -> Iterator[Observation]:
    """Some tools name a port with one lane, and not its far end."""
    fabric = cluster.fabric
    for node in (node for subnet in fabric.subnets if not subnet.swept for node in subnet.nodes):
        for port, listed in node.ports.items():
            if listed.status.lanes == 1 and (end := End(node, port)) not in fabric.peers:
                values = blanks_at(fabric, end)
                yield shows(DEGRADED, fabric.subject(end), "It runs on one lane.", listed.quote, values=values)


def _verdict(link: Link, around: Neighbourhood) -> tuple[Stance, int, str] | None:
    near, far = link.ends[0].status, link.ends[1].status
    enabled = max(near.enabled_lanes & far.enabled_lanes, default=0)
    supported = max(near.supported_lanes & far.supported_lanes, default=0)
    offered = enabled or around.claim(link)[1]
    if 0 < supported <= link.lanes:
        return None
    if link.lanes == 1:
        is_the_rule = around.is_representative and around.most_lanes == 1 and offered <= 1
        return None if is_the_rule else (shows, 2 if offered == 2 else 4, "")
    twins = around.twins(link)
    wider = {lanes: n for (speed, lanes), n in twins.items() if lanes > link.lanes and speed == link.speed}
    is_odd = sum(wider.values()) * 2 >= twins.total()
    # HDR100 and NDR200 have two lanes by design, on boards that also offer four slower ones.
    if link.lanes > 2 or (link.speed or Speed.SDR) >= Speed.HDR:
        if is_odd and offered > link.lanes:
            return (shows if enabled else suggests), max(wider), ", which both ends offer and links like it have"
        return (hints, max(wider), ", unlike links like it") if is_odd and not enabled else None
    if offered > link.lanes:
        return shows, min(offered, 4), ", which both ends offer"
    return (suggests, 4, ", which links like it have") if is_odd or not around.is_representative else None


CHECKS = (narrow_ports,)
