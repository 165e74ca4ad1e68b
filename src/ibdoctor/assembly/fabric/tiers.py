"""Tells leaf switches from those above them."""

from collections import Counter
from collections.abc import Mapping

from ibdoctor.model.surveys import Survey


def tiers_of(survey: Survey) -> dict[int, int]:
    """By each switch's position in its subnet: 1 for a leaf, and one more for each hop from the nearest leaf."""
    nodes = survey.subnet.nodes
    neighbours: dict[int, set[int]] = {index: set() for index, node in enumerate(nodes) if node.is_switch}
    hosts: Counter[int] = Counter()
    for one, _, other, _ in survey.cables:
        if one in neighbours and other in neighbours:
            if one != other:
                neighbours[one].add(other)
                neighbours[other].add(one)
        elif one in neighbours or other in neighbours:
            switch, adapter = (one, other) if one in neighbours else (other, one)
            if not nodes[adapter].is_internal:
                hosts[switch] += 1
    tiers = dict.fromkeys(level := _leaves(hosts, neighbours), 1)
    height = 1
    while level := {above for switch in level for above in neighbours[switch] if above not in tiers}:
        height += 1
        tiers.update(dict.fromkeys(level, height))
    return dict.fromkeys(neighbours, 1) | tiers


def _leaves(hosts: Counter[int], neighbours: Mapping[int, set[int]]) -> set[int]:
    """A spine may carry a few service hosts, and a leaf may have none that is switched on."""
    leaves: set[int] = set()
    for switch, count in hosts.most_common():
        fuller = [each for each in neighbours[switch] if each in leaves and hosts[each] > count]
        if len(fuller) < 2 or len(fuller) * 2 < len(neighbours[switch]):
            leaves.add(switch)
    uplinks = {frozenset(neighbours[leaf]) for leaf in leaves}
    return leaves | {switch for switch, others in neighbours.items() if others and frozenset(others) in uplinks}
