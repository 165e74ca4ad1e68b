"""A host's link that runs on fewer lanes than it should."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import value_of
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, shows, suggests
from ibdoctor.model.rates import Speed

NARROW = "link.width-degraded"
_SOFTWARE_DEVICES = ("rxe", "siw", "scif", "efa", "rdmap")


@each_host
def narrow_links(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    """HDR100 and NDR200 have two lanes by design."""
    for adapter, port in host.infiniband_ports():
        if not port.has_link or not port.lanes or port.lanes.value > 2 or adapter.name.startswith(_SOFTWARE_DEVICES):
            continue
        subject, enabled = host.subject(adapter, port), port.enabled_lanes
        if port.lanes.value == 1:
            yield shows(NARROW, subject, "It runs on one lane of four.", port.lanes)
            if enabled and max(enabled.value) == 1:
                fix = "Enable the port's full width again with ibportstate, then reset the link."
                yield suggests("link.incompatible-ends", subject, "The port is set to 1X only.", enabled, fix=fix)
        elif port.speed and port.speed.value < Speed.HDR:
            yield suggests(
                NARROW, subject, f"It runs on two lanes, where {port.speed.value.name} has four.", port.lanes
            )


@each_host
def narrow_rates(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    """A rate given without the port's state proves nothing: Ethernet ports show 1X too."""
    for adapter, port in host.infiniband_ports():
        is_alone = not (port.state or port.physical)
        if is_alone and value_of(port.lanes) == 1 and port.speed and port.speed.value > Speed.SDR:
            detail = "Its rate shows one lane, which is a fault if the port is InfiniBand and has a link."
            yield hints(NARROW, host.subject(adapter, port), detail, port.lanes)


CHECKS = (narrow_links, narrow_rates)
