"""Whether a node's own fault is grave and sure enough to take it out of service."""

from ibdoctor.knowledge import drain
from ibdoctor.model.diagnosis import Diagnosis, Finding
from ibdoctor.model.entries import Severity
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import Clock, value_of
from ibdoctor.model.host import Host
from ibdoctor.model.machine import Machine
from ibdoctor.model.observations import Observation
from ibdoctor.model.subjects import Place

# The log keeps a message until the next boot, long after someone has mended the fault.
_SECONDS_A_MESSAGE_COUNTS = 3600
_UNUSED = "link.unused"


def reason_to_drain(diagnosis: Diagnosis) -> Finding | None:
    site = diagnosis.cluster.site
    listed = drain.DEFAULT if site.drain is None else site.drain
    hosts = {host.name: host for host in diagnosis.cluster.hosts}
    alarms = [each for each in diagnosis.findings if each.is_alarm and not each.past]
    excused = {name for each in alarms if drain.is_shared(each.id) for name in (each.id, *each.explains)}
    unused = {each.subject.places[0] for found in diagnosis.findings if found.id == _UNUSED for each in found.instances}

    def counts(instance: Observation) -> bool:
        host = hosts.get(instance.subject.places[0].node)
        # A dead adapter's ports look unused too, so that excuses only what is plugged into them.
        spare = unused if instance.id.startswith("cable.") else set()
        return host is not None and _concerns_jobs(instance, host, spare) and not _is_old_news(instance, host)

    grave = (each for each in alarms if each.severity is Severity.ERROR and each.id in listed)
    return next((each for each in grave if each.id not in excused and any(map(counts, each.instances))), None)


def _concerns_jobs(instance: Observation, host: Host, spare: set[Place]) -> bool:
    """Not where it is about Ethernet ports, spare ones, or another card that has the same driver."""
    place = instance.subject.places[0]
    adapter = host.adapter(place.device)
    if adapter is None:
        return not (":" in place.device and host.adapters and all(each.pci_address for each in host.adapters))
    ports = [port for port in adapter.ports if place.port in (0, port.number)]
    return not ports or not all(
        port.is_ethernet or Place(host.name, adapter.label, port.number) in spare for port in ports
    )


def _is_old_news(instance: Observation, host: Host) -> bool:
    """Only the log speaks of it, the last time was long ago, and the node has a working port."""
    machine = host.latest(Machine)
    uptime = value_of(machine and machine.uptime)
    if uptime is None or not any(port.has_link for _, port in host.infiniband_ports()):
        return False
    old = {
        sighting.quote
        for event in host.all(Event)
        if (time := event.last.time)
        and time.clock is Clock.UPTIME
        and uptime - time.seconds > _SECONDS_A_MESSAGE_COUNTS
        for sighting in (event.first, event.last)
    }
    return bool(old) and old.issuperset(instance.evidence)
