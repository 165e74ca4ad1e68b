"""Groups like with like, and finds where the members of a group disagree."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from ibdoctor.compare.traits import chip_of, traits_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.documents import Standing
from ibdoctor.model.evidence import value_of
from ibdoctor.model.host import Host
from ibdoctor.model.machine import Machine
from ibdoctor.model.peers import Aspect, PeerGroup, Spread, Trait, Variant

K = TypeVar("K")
Holders = list[tuple[Host, Trait]]


def peer_groups(cluster: Cluster) -> tuple[PeerGroup, ...]:
    return tuple(
        PeerGroup(", ".join(filter(None, (role, *kind))), tuple(host.name for host in hosts), tuple(_spreads(hosts)))
        for role, members in roles(cluster).items()
        for kind, hosts in _by_hardware(members).items()
    )


def roles(cluster: Cluster) -> dict[str, list[Host]]:
    """Names tell roles: gpu07 goes with gpu08, and not with login1."""
    by_stem: dict[str, list[Host]] = {}
    for host in cluster.hosts:
        if " " not in host.name or host.standing is not Standing.UNKNOWN:
            name = host.name if host.name[0].isdigit() else host.name.partition(".")[0]
            by_stem.setdefault(re.sub(r"\d+", "*", name.lower()), []).append(host)
    if all(len(hosts) == 1 for hosts in by_stem.values()):
        return {"": [hosts[0] for hosts in by_stem.values()]} if by_stem else {}
    return _with_loners_placed(by_stem, cluster.site.reference)


def model_of(host: Host) -> str:
    machine = host.latest(Machine)
    return value_of(machine and machine.model) or ""


def _by_hardware(hosts: Sequence[Host]) -> dict[tuple[str, ...], list[Host]]:
    kinds: dict[tuple[str, ...], list[Host]] = {}
    for host in hosts:
        kinds.setdefault((model_of(host), *sorted(set(map(chip_of, host.adapters)) - {""})), []).append(host)
    return _with_loners_placed(kinds, "")


def _with_loners_placed(groups: dict[K, list[Host]], reference: str) -> dict[K, list[Host]]:
    """A node that the user has named must be compared with something: the largest group."""
    largest = max(groups, key=lambda key: (len(groups[key]), groups[key][0].standing is not Standing.FAILING))
    for key, hosts in list(groups.items()):
        is_named = hosts[0].standing is Standing.FAILING or hosts[0].name == reference
        if key != largest and len(hosts) == 1 and is_named:
            groups[largest] += groups.pop(key)
    return groups


def _spreads(hosts: Sequence[Host]) -> Iterator[Spread]:
    values: dict[tuple[Aspect, str, str], dict[str, Holders]] = {}
    for host in hosts if len(hosts) > 1 else ():
        for trait in traits_of(host):
            # One board has one right firmware, whichever slot it is in.
            part = "" if trait.aspect is Aspect.FIRMWARE else trait.part
            values.setdefault((trait.aspect, part, trait.scope), {}).setdefault(trait.value, []).append((host, trait))
    for (aspect, _, scope), by_value in values.items():
        if len(by_value) > 1:
            variants = [Variant(value, tuple(holders)) for value, holders in by_value.items()]
            label = f"{scope} firmware" if aspect is Aspect.FIRMWARE else variants[0].trait.label
            yield Spread(label, tuple(sorted(variants, key=_merit, reverse=True)))


def _merit(variant: Variant) -> tuple[int, float, list[int]]:
    """In a tie, the better or the newer value is taken for the intended one."""
    return len(variant.holders), variant.trait.amount or 0, [int(n) for n in re.findall(r"\d{1,9}", variant.value)]
