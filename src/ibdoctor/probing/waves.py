"""Splits a round into waves of pairs that can run at once without disturbing each other."""

from collections.abc import Collection, Iterable, Mapping

from ibdoctor.probing.blame import Pair


def waves(
    pairs: Iterable[Pair], most: int, switch_of: Mapping[str, str], repeats: Collection[Pair] = ()
) -> list[list[Pair]]:
    """No node is in a wave twice, and no two pairs share a switch's uplinks.

    Of the `repeats`, whose paths are under suspicion, a wave holds one: they may have slowed each other.
    """
    packed: list[list[Pair]] = []
    taken: list[set[tuple[str, str]]] = []
    with_room: list[int] = []
    for pair in pairs:
        needs = {("node", node) for node in pair}
        switches = {switch_of.get(node, "") for node in pair}
        if len(switches) > 1:
            needs |= {("uplinks", switch) for switch in switches}
        if pair in repeats:
            needs.add(("repeat", ""))
        number = next((each for each in with_room if taken[each].isdisjoint(needs)), len(packed))
        if number == len(packed):
            packed.append([])
            taken.append(set())
            with_room.append(number)
        packed[number].append(pair)
        taken[number] |= needs
        if len(packed[number]) >= most:
            with_room.remove(number)
    return packed
