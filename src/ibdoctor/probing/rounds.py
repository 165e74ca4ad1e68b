"""The pairs of each round. There are at most four rounds, whatever the size of the cluster."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence

from ibdoctor.model.probes import Channel
from ibdoctor.probing.blame import End, Ledger, Pair, Role, ends_of, pair_of

ROUNDS = 4
# With no map of the fabric, this many nodes in a row are taken to be near each other.
_NEIGHBOURHOOD = 8


def first_round(nodes: Sequence[str], switch_of: Mapping[str, str]) -> list[Pair]:
    """Neighbours in both directions, on one switch wherever that is possible, so that no uplink takes part."""
    groups = list(_by_switch(nodes, switch_of).values())
    loners = [group[0] for group in groups if len(group) == 1]
    groups = [group for group in groups if len(group) > 1]
    if len(loners) == 1 and groups:
        loners.append(groups[0][0])
    pairs = [pair for group in (*groups, loners) for pair in _neighbours(group)]
    return [*pairs, *(Pair(receiver, sender) for sender, receiver in pairs)]


def later_round(
    number: int, nodes: Sequence[str], switch_of: Mapping[str, str], channel: Channel, ledger: Ledger
) -> list[Pair]:
    """Suspects against good nodes, failed paths once more, and in the second round every switch's uplinks."""
    if not ledger.good and not ledger.bad:
        return []
    # A measurement can be low by chance, so a slow node gets every round to clear itself.
    witnesses_needed = ROUNDS if channel.unit else 2
    partners = _GoodPartners(nodes, switch_of, ledger)
    in_vain = Counter(end for trial in ledger.untested for end in ends_of(pair_of(trial)))
    pairs = list(ledger.bad_paths())
    for position, node in enumerate(nodes):
        for end in (End(node, role) for role in Role):
            witnesses = len(ledger.culprits.get(end, ()))
            if end in ledger.cleared or witnesses >= witnesses_needed or in_vain[end] >= 2:
                continue
            if partner := partners.take(end):
                pairs.append(end.paired_with(partner))
            elif not witnesses:
                blind = end.paired_with(_stranger(nodes, position, end.role, number))
                if number == 2 or (len(nodes) <= _NEIGHBOURHOOD and blind not in ledger.tried):
                    pairs.append(blind)
    if number == 2:
        good = [node for node in nodes if node in switch_of and all(End(node, role) in ledger.cleared for role in Role)]
        pairs += _crossings(list(_by_switch(good, switch_of).values()))
    return list(dict.fromkeys(pairs))


class _GoodPartners:
    """Hands out cleared nodes in turn, the near ones first."""

    def __init__(self, nodes: Sequence[str], switch_of: Mapping[str, str], ledger: Ledger) -> None:
        self._tried = ledger.tried
        self._home = {node: switch_of.get(node) or position // _NEIGHBOURHOOD for position, node in enumerate(nodes)}
        self._queues: dict[tuple[str | int | None, Role], deque[str]] = {}
        for end in (End(node, role) for node in nodes for role in Role):
            if end in ledger.cleared:
                for home in (self._home[end.node], None):
                    self._queues.setdefault((home, end.role), deque()).append(end.node)

    def take(self, suspect: End) -> str | None:
        for home in (self._home[suspect.node], None):
            queue = self._queues.get((home, suspect.role.other), deque())
            for _ in range(len(queue)):
                queue.rotate(-1)
                if queue[-1] != suspect.node and suspect.paired_with(queue[-1]) not in self._tried:
                    return queue[-1]
        return None


def _stranger(nodes: Sequence[str], position: int, role: Role, number: int) -> str:
    """While no node is known to be good, each round reaches one further round the ring."""
    distance = (number - 1) % (len(nodes) - 1) + 1
    return nodes[(position + (distance if role is Role.SENDER else -distance)) % len(nodes)]


def _neighbours(group: Sequence[str]) -> Iterator[Pair]:
    yield from map(Pair, group[::2], group[1::2])
    if len(group) > 1 and len(group) % 2:
        yield Pair(group[-2], group[-1])


def _crossings(groups: Sequence[Sequence[str]]) -> Iterator[Pair]:
    """Routes go by destination, so every node should receive once. A switch's nodes send to different switches."""
    count = len(groups)
    # Half way round, one bad cable would spoil both directions between the same two switches, and either could own it.
    distances = [each for each in range(1, count) if 2 * each != count or count == 2]
    for number, group in enumerate(groups if distances else ()):
        for position, receiver in enumerate(group):
            far = groups[(number + distances[position % len(distances)]) % count]
            yield Pair(far[position % len(far)], receiver)


def _by_switch(nodes: Sequence[str], switch_of: Mapping[str, str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for node in nodes:
        groups.setdefault(switch_of.get(node, ""), []).append(node)
    return groups
