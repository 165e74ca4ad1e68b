"""Decides which side of a disagreement is the odd one, and how clearly."""

from collections.abc import Iterator
from enum import IntEnum

from ibdoctor.model.documents import Standing
from ibdoctor.model.evidence import Value
from ibdoctor.model.host import Host
from ibdoctor.model.peers import Spread, Trait, Variant

_USUAL_TO_RARE = 3
_USUAL_TO_BETTER = 4


class Clarity(IntEnum):
    SPLIT = 1
    """Neither side has a clear claim to be right."""
    MINORITY = 2
    RARE = 3
    """Few have it, or the site's reference node does not."""
    APART = 4
    """Only failing nodes have it."""


class Oddity(Value, frozen=True):
    host: Host
    trait: Trait
    usual: Variant
    peer: Host
    """A node with the usual value."""
    peers: int
    """How many have it, and on no adapter the odd one."""
    clarity: Clarity


def is_rare(odd: int, usual: int) -> bool:
    return odd * _USUAL_TO_RARE <= usual or (odd == 1 and usual == 2)


def oddities(spread: Spread, reference: str = "") -> Iterator[Oddity]:
    referred = next((each for each in spread.variants if reference in each.hosts), None)
    usual = referred or max(spread.variants, key=_working)
    usual_hosts = set(usual.hosts)
    for variant in spread.variants:
        if variant is usual:
            continue
        if (variant.trait.amount or 0) <= (usual.trait.amount or 0):
            clarity = _clarity(variant, usual, is_referred=referred is not None)
            yield from _against(variant, usual, usual_hosts, clarity)
        elif (
            not referred
            and len(better := set(variant.hosts)) > 1
            and len(better) * _USUAL_TO_BETTER >= len(usual_hosts)
        ):
            # Most of a group can share a fault, which only the few without it give away.
            yield from _against(usual, variant, better, Clarity.SPLIT)


def _against(odd: Variant, usual: Variant, usual_hosts: set[str], clarity: Clarity) -> Iterator[Oddity]:
    both = usual_hosts.intersection(odd.hosts)
    peer = next((host for host, _ in usual.holders if host.name not in both), usual.holders[0][0])
    return (Oddity(host, trait, usual, peer, len(usual_hosts) - len(both), clarity) for host, trait in odd.holders)


def _working(variant: Variant) -> int:
    return sum(host.standing is Standing.WORKING for host, _ in variant.holders)


def _clarity(variant: Variant, usual: Variant, *, is_referred: bool) -> Clarity:
    if _working(usual) and all(host.standing is Standing.FAILING for host, _ in variant.holders):
        return Clarity.APART
    odd, common = len(variant.holders), len(usual.holders)
    if is_referred or is_rare(odd, common):
        return Clarity.RARE
    return Clarity.MINORITY if odd < common else Clarity.SPLIT
