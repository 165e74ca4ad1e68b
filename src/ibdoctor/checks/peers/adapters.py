"""A node with fewer adapters than its peers."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ibdoctor.compare.groups import model_of, roles
from ibdoctor.compare.oddities import is_rare
from ibdoctor.compare.traits import board_of
from ibdoctor.knowledge.hardware import chip_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.documents import Standing
from ibdoctor.model.evidence import value_of
from ibdoctor.model.hardware import Adapter, DeviceListing
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, suggests
from ibdoctor.model.pci import BusListing

Boards = tuple[str, ...]


def missing_adapters(cluster: Cluster) -> Iterator[Observation]:
    for members in roles(cluster).values() if len(cluster.hosts) > 1 else ():
        # Only what the same tools listed, on the same model of machine, can be counted against each other.
        alike: dict[tuple[str, bool], list[Host]] = {}
        for host in filter(is_fully_listed, members):
            alike.setdefault((model_of(host), bool(host.all(BusListing))), []).append(host)
        for hosts in alike.values():
            yield from _with_fewer(hosts, cluster.site.reference)


def is_fully_listed(host: Host) -> bool:
    """An adapter that was excluded or did not answer is not a missing one."""
    listings = host.all(DeviceListing)
    is_counted = host.adapters or host.all(BusListing) or any(not each.through_verbs for each in listings)
    return bool(is_counted) and all(host.adapter(name) for each in listings for name in each.names)


def _with_fewer(hosts: Sequence[Host], reference: str) -> Iterator[Observation]:
    by_boards: dict[Boards, list[Host]] = {}
    for host in hosts:
        by_boards.setdefault(tuple(sorted(map(board_of, filter(_is_a_card, host.adapters)))), []).append(host)

    def claim(boards: Boards) -> tuple[bool, int, int, int]:
        owners = by_boards[boards]
        working = sum(host.standing is Standing.WORKING for host in owners)
        return any(host.name == reference for host in owners), working, len(owners), len(boards)

    usual = max(by_boards, key=claim)
    peers, (is_referred, working, *_) = by_boards[usual], claim(usual)
    for boards, owners in by_boards.items():
        if boards == usual or Counter(boards) - Counter(usual):
            continue
        for host in owners:
            if is_referred or is_rare(len(owners), len(peers)) or (working and host.standing is Standing.FAILING):
                yield _observation(host, len(boards), peers, len(usual))


def _observation(host: Host, count: int, peers: Sequence[Host], usual: int) -> Observation:
    peer = peers[0]
    lacking = [each for each in peer.adapters if not host.adapter(each.pci_address or each.name)] or peer.adapters
    who = f"{peer.name} has" if len(peers) == 1 else f"{len(peers):,} peers have"
    listing = host.latest(DeviceListing) or host.latest(BusListing) or host.adapters[-1]
    return suggests(
        "pci.adapter-missing",
        host.subject(),
        f"It has {count or 'no'} adapter{'' if count == 1 else 's'}, where {who} {usual}; {lacking[0].label} is gone.",
        listing.quote,
        lacking[0].quote,
        values={"peer": peer.name, "pci_address": lacking[0].pci_address},
    )


def _is_a_card(adapter: Adapter) -> bool:
    """Virtual functions and software devices come and go with the workload."""
    chip = chip_of(adapter)
    is_virtual = chip is not None and value_of(adapter.part_id) in chip.virtual_ids
    return not is_virtual and not adapter.name.startswith(("rxe", "siw"))


CHECKS = (missing_adapters,)
