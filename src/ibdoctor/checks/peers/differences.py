"""The node that differs from others with the same hardware and role."""

from collections.abc import Iterator, Sequence

from ibdoctor.compare.groups import peer_groups
from ibdoctor.compare.oddities import Clarity, Oddity, oddities
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import value_of
from ibdoctor.model.hardware import Adapter, LinkLayer, PhysicalState, Port
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, Stance, hints, rules_out, shows, suggests
from ibdoctor.model.peers import Aspect
from ibdoctor.model.rates import Speed
from ibdoctor.model.subjects import Place, Subject
from ibdoctor.model.subnet import partition_of

DIFFERS = "node.differs"

# The finding, and how clear the odd side must be for it to be likely. One step less makes it possible,
# where a split is suspect at all. What is not listed only counts when it sets failing nodes apart.
_RULES = {
    Aspect.FIRMWARE: ("adapter.firmware-mismatch", Clarity.SPLIT),
    Aspect.PCIE: ("pci.link-degraded", Clarity.MINORITY),
    Aspect.LINK_LAYER: ("adapter.wrong-port-type", Clarity.RARE),
    Aspect.LINK: ("link.down", Clarity.MINORITY),
    Aspect.SPEED: ("link.speed-degraded", Clarity.MINORITY),
    Aspect.RATE: ("link.speed-degraded", Clarity.MINORITY),
    Aspect.WIDTH: ("link.width-degraded", Clarity.MINORITY),
    Aspect.PORT_MTU: (DIFFERS, Clarity.RARE),
    Aspect.KEYS: ("partition.not-member", Clarity.RARE),
    Aspect.IPOIB: ("ipoib.not-configured", Clarity.RARE),
    Aspect.CARRIER: (DIFFERS, Clarity.RARE),
    Aspect.MODE: ("ipoib.mode-mismatch", Clarity.MINORITY),
    Aspect.MTU: ("ipoib.mtu-mismatch", Clarity.MINORITY),
    Aspect.KERNEL: (DIFFERS, Clarity.MINORITY),
    Aspect.DRIVER: (DIFFERS, Clarity.MINORITY),
    Aspect.STACK: (DIFFERS, Clarity.MINORITY),
    Aspect.BOOT_OPTIONS: (DIFFERS, Clarity.RARE),
    Aspect.MODULE: ("driver.module-missing", Clarity.RARE),
    Aspect.MEMLOCK: ("verbs.memlock-limit", Clarity.RARE),
    Aspect.MPI: ("mpi.version-mismatch", Clarity.MINORITY),
    Aspect.UCX: (DIFFERS, Clarity.MINORITY),
}
_OF_THE_LINK = (Aspect.PCIE, Aspect.SPEED, Aspect.RATE, Aspect.WIDTH)
# In a rolling upgrade the majority may be the broken side, and a module may be one that nothing here needs.
_AT_MOST_A_WARNING = (Aspect.FIRMWARE, Aspect.MPI, Aspect.MODULE)
# Other checks know more about these than that they differ.
_JUDGED_ELSEWHERE = (Aspect.ADAPTER, Aspect.STATE, Aspect.ADDRESS)
_MOST_DIFFERENCES_NAMED = 4


def odd_ones_out(cluster: Cluster) -> Iterator[Observation]:
    spreads = [each for group in peer_groups(cluster) for each in group.spreads] if len(cluster.hosts) > 1 else []
    found = [oddity for spread in spreads for oddity in oddities(spread, cluster.site.reference)]
    odd_modes = {each.trait.place for each in found if each.trait.aspect is Aspect.MODE}
    others: dict[str, list[tuple[Stance, Oddity]]] = {}
    for oddity in found:
        stance, finding = _stance(oddity), _finding(oddity)
        # The mode sets the MTU.
        if not stance or not finding or (oddity.trait.aspect is Aspect.MTU and oddity.trait.place in odd_modes):
            continue
        if finding == DIFFERS:
            others.setdefault(oddity.host.name, []).append((stance, oddity))
        else:
            yield _observation(finding, stance, _subject(oddity), [oddity])
            if oddity.trait.aspect is Aspect.LINK:
                yield rules_out("link.unused", _subject(oddity), "its peers use this port")
    for each in others.values():
        each.sort(key=lambda pair: (-pair[0], -pair[1].clarity))
        yield _observation(DIFFERS, each[0][0], each[0][1].host.subject(), [oddity for _, oddity in each])


def _stance(oddity: Oddity) -> Stance | None:
    aspect, (adapter, _) = oddity.trait.aspect, _part(oddity)
    _, needed = _RULES.get(aspect, (DIFFERS, Clarity.APART))
    if aspect in (Aspect.FIRMWARE, *_OF_THE_LINK) and not (adapter and adapter.board_id):
        # Without board ids, a large minority may simply be another card.
        needed = Clarity.RARE
    if oddity.clarity < needed:
        return hints if needed is Clarity.MINORITY else None
    if (aspect is Aspect.FIRMWARE and adapter and adapter.board_id) or (aspect is Aspect.MODULE and oddity.peers > 1):
        return shows
    # Any two nodes differ in something.
    return hints if oddity.clarity is Clarity.APART and oddity.peers == 1 and needed > Clarity.MINORITY else suggests


def _finding(oddity: Oddity) -> str:
    """The id that fits this difference, or none if it does no harm."""
    ours, usual = oddity.trait, oddity.usual.trait
    finding, _ = _RULES.get(ours.aspect, (DIFFERS, None))
    at_most = DIFFERS if oddity.clarity is Clarity.APART else ""
    adapter, port = _part(oddity)
    match ours.aspect:
        case Aspect.LINK if _links(oddity.host) >= _links(oddity.peer):
            return at_most  # The cable is in the card's other port.
        case Aspect.LINK if port and value_of(port.physical) is PhysicalState.DISABLED:
            return "link.disabled"
        case Aspect.LINK_LAYER if ours.value != LinkLayer.ETHERNET.value and not (port and port.has_link):
            return at_most
        case Aspect.RATE if all(speed.rate(4) != ours.amount for speed in Speed):
            return "link.width-degraded"
        case Aspect.PCIE if adapter and _carries(adapter, ours.amount or 0):
            return DIFFERS
        case Aspect.KEYS if _partitions(usual.value) <= _partitions(ours.value):
            return DIFFERS if len(ours.value) == len(usual.value) else at_most
        case Aspect.MEMLOCK if 2 * (ours.amount or 0) > (usual.amount or 0):
            return ""  # Some systems set it as a share of memory.
    return "" if ours.aspect in _JUDGED_ELSEWHERE else finding


def _observation(finding: str, stance: Stance, subject: Subject, found: Sequence[Oddity]) -> Observation:
    first, named = found[0], found[:_MOST_DIFFERENCES_NAMED]
    detail = " ".join(_sentence(each, whole=subject.places[0] == Place(each.host.name)) for each in named)
    if len(found) > len(named):
        detail += f" It differs in {len(found) - len(named)} more."
    is_apart = first.clarity is Clarity.APART
    severity = None
    if is_apart and first.peers > 1 and finding != DIFFERS:
        severity = Severity.ERROR
    elif first.trait.aspect in _AT_MOST_A_WARNING:
        severity = Severity.WARNING
    return stance(
        finding,
        subject,
        f"{detail} No working node is like that." if is_apart else detail,
        *(quote for each in named for quote in (each.trait.quote, each.usual.trait.quote)),
        values={"peer": first.peer.name, "module": first.trait.part},
        severity=severity,
        cost=first.clarity,
    )


def _sentence(oddity: Oddity, *, whole: bool) -> str:
    trait = oddity.trait
    peers = {0: "other adapters", 1: oddity.peer.name}.get(oddity.peers, f"{oddity.peers:,} peers")
    label = trait.label if whole else trait.aspect.value
    return f"Its {label} is {trait.value}; on {peers} it is {oddity.usual.value}."


def _part(oddity: Oddity) -> tuple[Adapter | None, Port | None]:
    place = oddity.trait.place
    adapter = oddity.host.adapter(place.device)
    return adapter, next((port for port in adapter.ports if port.number == place.port), None) if adapter else None


def _subject(oddity: Oddity) -> Subject:
    host, interface = oddity.host, oddity.trait.place.interface
    return host.interface_subject(interface) if interface else host.subject(*_part(oddity))


def _links(host: Host) -> int:
    return sum(port.has_link for _, port in host.infiniband_ports())


def _carries(adapter: Adapter, capacity: float) -> bool:
    rates = [port.rate.value for port in adapter.ports if port.rate and port.has_link]
    return bool(rates) and capacity >= max(rates)


def _partitions(keys: str) -> set[int]:
    return {partition_of(int(key, 16)) for key in keys.split()}


CHECKS = (odd_ones_out,)
