"""What the other links of a subnet reach, which is the measure for any one of them."""

from collections import Counter
from functools import cached_property

from ibdoctor.checks.fabric.links import family
from ibdoctor.model.fabric import Link, Node, Subnet
from ibdoctor.model.rates import Speed

Mode = tuple[Speed | None, int]

_USUAL_LANES = 4
_FEWEST_LINKS_TO_GO_BY = 3


class Neighbourhood:
    def __init__(self, subnet: Subnet) -> None:
        self.links = subnet.cables()
        self.examples: dict[Mode, Link] = {(link.speed, link.lanes): link for link in reversed(self.links)}
        self.best_speed = max((speed for speed, _ in self.examples if speed), default=Speed.SDR)
        self.most_lanes = max((lanes for _, lanes in self.examples), default=0)
        self.is_representative = subnet.complete and len(self.links) >= _FEWEST_LINKS_TO_GO_BY
        """Whether what no link here reaches is out of this fabric's reach."""

    def claim(self, link: Link) -> Mode:
        """What a tool says that the link could be. Ports that claim a width no fabric uses are not believed at all."""
        near, far = link.ends[0].status, link.ends[1].status
        lanes = near.could_be_lanes or far.could_be_lanes
        if lanes > max(self.most_lanes, _USUAL_LANES):
            return None, 0
        return near.could_be_speed or far.could_be_speed, lanes

    def best_beside(self, link: Link) -> Speed:
        """The best that the link's switches reach on any port."""
        return max(self._best_by_node.get(end.node, Speed.SDR) for end in link.ends)

    def twins(self, link: Link) -> Counter[Mode]:
        """The modes of the links between the same kinds of thing, this one included."""
        return self._modes_by_kind[self._kinds[id(link)]]

    @cached_property
    def _best_by_node(self) -> dict[Node, Speed]:
        slowest_first = sorted((link for link in self.links if link.speed), key=lambda link: link.speed or 0)
        return {end.node: link.speed for link in slowest_first for end in link.ends if link.speed}

    @cached_property
    def _kinds(self) -> dict[int, object]:
        return {id(link): _kind(link) for link in self.links}

    @cached_property
    def _modes_by_kind(self) -> dict[object, Counter[Mode]]:
        modes: dict[object, Counter[Mode]] = {kind: Counter() for kind in set(self._kinds.values())}
        for link in self.links:
            modes[self._kinds[id(link)]][link.speed, link.lanes] += 1
        return modes


def _kind(link: Link) -> object:
    """One chip is sold on boards of several speeds, so hosts are alike only if they are also named alike."""
    near, far = link.ends[0].node, link.ends[1].node
    if link.joins_switches:
        return frozenset((near.device_id, far.device_id))
    return near.device_id, far.device_id, family(far)
