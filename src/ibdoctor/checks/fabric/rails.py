"""Hosts with several adapters, where each leaf serves one rail: the same adapter of every host."""

from collections import Counter
from collections.abc import Iterator

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.fabric import Link, Node, Subnet
from ibdoctor.model.observations import Observation, suggests

_SHARE_THAT_MAKES_A_RAIL = 2 / 3


def rail_cabling(cluster: Cluster) -> Iterator[Observation]:
    for subnet in cluster.fabric.subnets:
        hosts = _multi_rail_hosts(subnet) if subnet.complete else []
        spread = sum(len({link.ends[0].node for link in links}) == len(links) for links in hosts)
        rails = _rails([link for links in hosts for link in links]) if spread * 2 > len(hosts) else {}
        for links in hosts if rails else ():
            yield from _off_their_rails(links, rails)


def _multi_rail_hosts(subnet: Subnet) -> list[list[Link]]:
    by_host: dict[str, list[Link]] = {}
    for link in subnet.links:
        if link.ends[1].node.device and link.ends[0].node.tier:
            by_host.setdefault(link.ends[1].node.name, []).append(link)
    return [links for links in by_host.values() if len(links) > 1]


def _rails(links: list[Link]) -> dict[Node, tuple[str, Link]]:
    """By leaf: its adapter's name, and one such link. Empty unless the fabric is cabled by rails."""
    counts = Counter((link.ends[0].node, link.ends[1].node.device) for link in links)
    totals = Counter(link.ends[0].node for link in links)
    examples = {(link.ends[0].node, link.ends[1].node.device): link for link in links}
    rails = {key: count for key, count in counts.items() if count >= max(2, _SHARE_THAT_MAKES_A_RAIL * totals[key[0]])}
    is_by_rails = sum(rails.values()) >= _SHARE_THAT_MAKES_A_RAIL * len(links)
    return {leaf: (device, examples[leaf, device]) for leaf, device in rails} if is_by_rails else {}


def _off_their_rails(links: list[Link], rails: dict[Node, tuple[str, Link]]) -> Iterator[Observation]:
    """A host that merely numbers its adapters differently has neither a pair exchanged nor two on one leaf."""
    on_rail = {
        link.ends[1].node.device: (link, rails[link.ends[0].node]) for link in links if link.ends[0].node in rails
    }
    for device, (link, (rail, example)) in on_rail.items():
        if rail == device or rail not in on_rail:
            continue
        other, (its_rail, _) = on_rail[rail]
        if its_rail == device:
            fix = f"Exchange the cables of {link.ends[1].place.label} and {other.ends[1].place.label}."
        elif other.ends[0].node is link.ends[0].node:
            fix = f"Move the cable of {link.ends[1].place.label} to the leaf that has its neighbours' {device}."
        else:
            continue
        detail = f"{link.ends[0].node.name} carries the {rail} rail of the other hosts, and this is {device}."
        yield suggests("topology.miswired", link.subject, detail, link.quote, example.quote, fix=fix, cost=1)


CHECKS = (rail_cabling,)
