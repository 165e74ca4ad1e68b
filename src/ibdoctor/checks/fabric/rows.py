"""Rows of switches that are cabled alike to the switches above them, such as the leaves of one pod."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ibdoctor.model.fabric import End, Node, Subnet

Uplinks = Mapping[int, End]
"""By a switch's own port."""

_SHARE_OF_A_REGULAR_ROW = 2 / 3
_SHARE_WITHIN_A_TIER = 0.1
_SHARE_OF_HOSTS_ABOVE_THE_LEAVES = 0.15
_PAIRS_OF_A_TRIANGLE = 3


@dataclass
class SwitchRow:
    uplinks: dict[Node, Uplinks]

    @cached_property
    def profiles(self) -> dict[Node, Counter[Node]]:
        """How many cables each switch has to each switch above."""
        return {switch: Counter(end.node for end in ports.values()) for switch, ports in self.uplinks.items()}

    @cached_property
    def usual(self) -> Counter[Node]:
        """The commonest number of cables to each switch above; the greater, in a tie."""
        tallies: dict[Node, Counter[int]] = {}
        for profile in self.profiles.values():
            for upper, count in profile.items():
                tallies.setdefault(upper, Counter())[count] += 1
        for tally in tallies.values():
            tally[0] = len(self.profiles) - tally.total()
        return +Counter({upper: max((n, count) for count, n in tally.items())[1] for upper, tally in tallies.items()})

    @cached_property
    def usual_ports(self) -> dict[int, tuple[Node, End]]:
        """For each port that half of the row cables alike: the switch above, and one port that goes there."""
        votes = Counter((port, end.node) for ports in self.uplinks.values() for port, end in ports.items())
        examples = {
            (port, end.node): End(node, port) for node, ports in self.uplinks.items() for port, end in ports.items()
        }
        agreed = (key for key, count in reversed(votes.most_common()) if count * 2 >= len(self.uplinks))
        return {port: (upper, examples[port, upper]) for port, upper in agreed}

    @cached_property
    def is_even(self) -> bool:
        return len(set(self.usual.values())) == 1

    @cached_property
    def lacks_one_cable(self) -> bool:
        differences = ((profile - self.usual) + (self.usual - profile) for profile in self.profiles.values())
        return self.is_even and sum(each.total() for each in differences) == 1

    @cached_property
    def is_regular(self) -> bool:
        profiles = self.profiles.values()
        if len(profiles) < 2 or not self.usual:
            return False
        conforming = sum(profile == self.usual for profile in profiles)
        cells = sum(profile[upper] == count for profile in profiles for upper, count in self.usual.items())
        is_mostly_even = self.is_even and conforming >= max(2, len(profiles) / 2)
        return (
            is_mostly_even or self.lacks_one_cable or cells >= _SHARE_OF_A_REGULAR_ROW * len(profiles) * len(self.usual)
        )


def switch_rows(subnet: Subnet) -> list[SwitchRow]:
    """A switch joins the row with which it shares half of the switches above, so one wrong cable joins no two rows."""
    uplinks: dict[Node, dict[int, End]] = {}
    for link in subnet.links:
        lower, upper = link.ends
        if upper.node.tier > lower.node.tier:
            uplinks.setdefault(lower.node, {})[lower.port] = upper
    above = {switch: frozenset(end.node for end in ports.values()) for switch, ports in uplinks.items()}
    popularity = Counter(above.values())
    rows: dict[frozenset[Node], SwitchRow] = {}
    row_under: dict[Node, frozenset[Node]] = {}
    for switch in sorted(uplinks, key=lambda each: (-popularity[above[each]], -len(above[each]))):
        uppers = above[switch]
        known = Counter(row_under[upper] for upper in uppers if upper in row_under).most_common(1)
        key = known[0][0] if known and known[0][1] * 2 >= max(len(uppers), len(known[0][0])) else uppers
        rows.setdefault(key, SwitchRow({})).uplinks[switch] = uplinks[switch]
        for each in key:
            row_under.setdefault(each, key)
    return list(rows.values())


def is_a_tree(subnet: Subnet) -> bool:
    """In a torus, a mesh or a dragonfly, many cables stay within a tier, and every tier has hosts."""
    cables = [link.ends for link in subnet.cables()]
    pairs = {frozenset((near.node, far.node)) for near, far in cables if far.node.tier}
    level = sum(len({node.tier for node in pair}) == 1 for pair in pairs)
    hosts = Counter(near.node.tier > 1 for near, far in cables if not far.node.tier)
    is_layered = level <= max(len(pairs) > _PAIRS_OF_A_TRIANGLE, _SHARE_WITHIN_A_TIER * len(pairs))
    return is_layered and hosts[True] <= _SHARE_OF_HOSTS_ABOVE_THE_LEAVES * hosts.total()
