"""Names the node that the others time out against."""

from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, Logged, of_the_job
from ibdoctor.model.jobs import HostsFile
from ibdoctor.model.observations import Observation, shows
from ibdoctor.model.subjects import Place, Subject

_WAYS_TO_NAME_A_PEER = ("peer", "peer_address", "peer_gid", "peer_lid")
_MOST_QUOTES = 3


def common_peer(job: Job) -> Iterator[Observation]:
    """The one end that nearly every failed connection has, whichever end reported it."""
    retries = job.logged("retry")
    names = _host_names(job) if retries else {}
    accusers: dict[str, dict[str, Logged]] = {}
    pairs = set()
    for each in retries:
        if peer := _peer_of(each, names):
            accusers.setdefault(peer, {}).setdefault(each.host.name, each)
            pairs.add(frozenset((peer, each.host.name)))
    peer = max(accusers, key=lambda name: len(accusers[name]), default="")
    if len(accusers.get(peer, ())) < 2 or sum(peer in pair for pair in pairs) < 0.75 * len(pairs):
        return
    witnesses = list(accusers[peer].values())
    # Where the peer logs errors too, this takes their place at the head of the finding.
    subject = next((each.subject for each in retries if each.host.name == peer), Subject((Place(peer),)))
    detail = f"{len(witnesses):,} nodes time out against this one. Either its path broke or its processes died."
    quotes = (each.quote for each in witnesses[:_MOST_QUOTES])
    yield shows("verbs.retry-exceeded", subject, detail, *quotes, cost=len(witnesses))


def _peer_of(logged: Logged, names: dict[str, str]) -> str:
    for way in _WAYS_TO_NAME_A_PEER:
        if peer := logged.value(way).removeprefix("::ffff:"):
            peer = f"LID {peer}" if way == "peer_lid" else peer
            return names.get(peer, peer)
    return ""


def _host_names(job: Job) -> dict[str, str]:
    """By address and by LID, as far as the job's log and the nodes' own listings tell."""
    hosts_file = next((each.addresses for _, each in job.cluster.all(HostsFile)), {})
    names = {address.value: name for name, address in reversed(list(hosts_file.items()))}
    for host in job.cluster.hosts:
        if Place(host.name).is_named_host:
            names |= {f"LID {port.lid.value}": host.name for _, port in host.infiniband_ports() if port.lid}
            own = (event.values.get("address") for event in host.events("nccl-bootstrap", "nccl-adapters"))
            listed = (str(each.ip) for face in host.interfaces if face.addresses for each in face.addresses.value)
            names |= dict.fromkeys(filter(None, (*own, *listed)), host.name)
    return names


CHECKS = of_the_job(common_peer)
