"""What the site file expects of a node, which the node cannot know alone."""

from collections.abc import Iterator

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import value_of
from ibdoctor.model.hardware import DeviceListing, PhysicalState, Port
from ibdoctor.model.host import Host
from ibdoctor.model.nodesets import expand
from ibdoctor.model.observations import Observation, cannot_tell, rules_out, shows, suggests
from ibdoctor.model.site import Expectation
from ibdoctor.model.subjects import UNNAMED

_FULL_WIDTH = 4


def unmet_expectations(cluster: Cluster) -> Iterator[Observation]:
    failed = {(name, gap.what) for gap in cluster.gaps if gap.requested for name in gap.hosts or (UNNAMED,)}
    for expectation in cluster.site.expect:
        names = set(expand(expectation.hosts))
        for host in cluster.hosts:
            is_meant = not expectation.hosts or host.name in names or host.name.partition(".")[0] in names
            if is_meant and (listings := host.all(DeviceListing)):
                is_partial = any((host.name, device) in failed for device in listings[0].names)
                yield from _judged(host, expectation, is_partial=is_partial)


def _judged(host: Host, expected: Expectation, *, is_partial: bool) -> Iterator[Observation]:
    """A port that waits for the subnet manager counts as linked: that is no fault of the node's."""
    ports = host.infiniband_ports()
    linked = [(adapter, port) for adapter, port in ports if port.has_link]
    slow = [(adapter, port) for adapter, port in linked if port.rate and port.rate.value < expected.rate]
    if len(linked) - len(slow) >= expected.ports:
        return
    if is_partial:
        yield cannot_tell("link.down", host.subject(), "an adapter did not answer, so the ports cannot be counted")
        return
    wanted = f"The site expects {expected.ports} port{'' if expected.ports == 1 else 's'}"
    for adapter, port in slow:
        detail = f"It runs at {value_of(port.rate):g} Gb/s. {wanted} at {expected.rate:g} Gb/s."
        finding = "link.width-degraded" if _is_narrow(port, expected.rate) else "link.speed-degraded"
        yield shows(finding, host.subject(adapter, port), detail, port.rate, severity=Severity.ERROR)
    if len(ports) < expected.ports:
        detail = f"{wanted}, and it has {len(ports)} for InfiniBand."
        yield suggests("pci.adapter-missing", host.subject(), detail, host.all(DeviceListing)[0].quote)
    down = [(adapter, port) for adapter, port in ports if not port.has_link and (port.state or port.physical)]
    for adapter, port in down if len(linked) < expected.ports else ():
        # With spare ports about, any of them may be the one that should be up.
        stance = shows if len(ports) <= expected.ports else suggests
        finding = "link.disabled" if value_of(port.physical) is PhysicalState.DISABLED else "link.down"
        detail = f"It has no link. {wanted} with one, and it has {len(linked)}."
        yield stance(finding, host.subject(adapter, port), detail, port.state, port.physical)
        yield rules_out("link.unused", host.subject(adapter, port), "the site expects more links")


def _is_narrow(port: Port, rate: float) -> bool:
    return bool(port.speed and port.lanes and port.speed.value.rate(_FULL_WIDTH) >= rate)


CHECKS = (unmet_expectations,)
