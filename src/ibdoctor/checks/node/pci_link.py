"""A PCIe path that carries less than the port above it needs."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.pci_bus import Bus
from ibdoctor.knowledge.hardware import is_virtual
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Fact, Quote, Value
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, cannot_tell, hints, rules_out, shows, suggests
from ibdoctor.model.rates import Speed
from ibdoctor.model.statements import Complaint

DEGRADED = "pci.link-degraded"
# Hypervisors make up a link of 2.5 GT/s x1.
_EMULATED_CAPACITY = 2


class _Bottleneck(Value, frozen=True):
    address: str
    link: str
    available: float
    capable: float
    quote: Quote


@each_host
def narrow_paths(host: Host, cluster: Cluster) -> Iterator[Observation]:
    for neck in (*_listed(host), *_logged(host)):
        adapter = host.adapter(neck.address)
        is_made_up = adapter and adapter.part_id and is_virtual(adapter.part_id.value)
        if _EMULATED_CAPACITY < neck.available < neck.capable and not is_made_up:
            yield from _judged(neck, adapter, host, cluster)
        elif neck.available >= neck.capable and cluster.statements:
            yield rules_out(DEGRADED, host.subject(adapter), f"the link is at its best, {neck.link}")


def _listed(host: Host) -> Iterator[_Bottleneck]:
    bus = Bus(host)
    for device in bus.functions:
        if device.link and device.best_link and not is_virtual(device.part_id):
            # The bridge right above is the other end of the adapter's own link.
            above = (each.link for each in bus.above(device)[1:] if each.link)
            links = (device.link, *(each for each in above if each.value.capacity > _EMULATED_CAPACITY))
            least = min(links, key=lambda link: link.value.capacity)
            capable = device.best_link.value.capacity
            yield _Bottleneck(device.address, str(least.value), least.value.capacity, capable, least.quote)


def _logged(host: Host) -> Iterator[_Bottleneck]:
    """The log tells of the link at boot, so a reading of the link as it is now outweighs it."""
    read = {each.address for each in Bus(host).functions if each.link}
    for event in host.events("pcie-limited"):
        found = event.values
        if found.get("device") not in read:
            available, capable = float(found["available"]), float(found["capable"])
            yield _Bottleneck(found.get("device", ""), found["link"], available, capable, event.quote)


def _judged(neck: _Bottleneck, adapter: Adapter | None, host: Host, cluster: Cluster) -> Iterator[Observation]:
    subject = host.subject(adapter)
    values = {"pci_address": neck.address}
    path = f"Its PCIe path is {neck.link}, which carries {neck.available:.0f} Gb/s"
    need = _need(adapter, host, neck.capable)
    slow = cluster.said(Complaint.SLOW)
    if need and need.value > neck.available * 1.02:
        stance = shows if adapter and adapter.ports else suggests
        detail = f"{path}; the port needs {need.value:.0f}."
        yield stance(DEGRADED, subject, detail, neck.quote, need, values=values, cost=need.value - neck.available)
    elif need:
        yield shows("pci.link-below-best", subject, f"{path}; the port needs {need.value:.0f}.", neck.quote, need)
    elif slow:
        detail = f"{path}; the adapter can use {neck.capable:.0f}."
        yield suggests(DEGRADED, subject, detail, neck.quote, slow.quote, values=values)
    elif adapter and adapter.ports:
        yield cannot_tell(DEGRADED, subject, "the port has no InfiniBand link whose rate could be compared")
    else:
        stance = suggests if neck.available * 3 < neck.capable and cluster.said(*Complaint) else hints
        yield stance(DEGRADED, subject, f"{path}; the adapter can use {neck.capable:.0f}.", neck.quote, values=values)


def _need(adapter: Adapter | None, host: Host, capable: float) -> Fact[float] | None:
    """Gb/s of data on the fastest port. An address that names no adapter may be any of the untied ones."""
    tied = adapter is not None and bool(adapter.ports)
    ports = list(adapter.ports) if adapter and tied else [p for a, p in host.ports() if not a.pci_address]
    if not tied and any(port.is_ethernet for port in ports):
        return None
    rates = [rate for port in ports if port.has_link and not port.is_ethernet and (rate := _data_rate(port))]
    need = (max if tied else min)(rates, key=lambda rate: rate.value, default=None)
    # Each half of a Socket Direct adapter carries only its share.
    return need and Fact(min(need.value, capable), need.quote) if tied or (need and need.value <= capable) else None


def _data_rate(port: Port) -> Fact[float] | None:
    if port.speed and port.lanes:
        return Fact(port.speed.value.data_rate(port.lanes.value), port.speed.quote)
    if port.rate is None:
        return None
    speed = next((each for each in Speed if each.rate(4) == port.rate.value), None)
    return Fact(speed.data_rate(4) if speed else port.rate.value, port.rate.quote)


CHECKS = (narrow_paths,)
