"""What an expert asks about first, given only the complaint and its circumstances."""

from collections.abc import Iterator

from ibdoctor.knowledge.suspects import suspicions
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import value_of
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, allows, hints, rules_out
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subjects import EVERYWHERE

_OF_A_FABRIC = (
    "mpi.tcp-fallback", "mpi.no-ib-transport", "nccl.socket-fallback", "driver.module-missing", "pci.adapter-missing",
    "verbs.provider-missing", "verbs.library-missing", "verbs.device-access", "link.down", "sm.missing",
)  # fmt: skip
_OF_A_SLOW_PATH = (
    "link.speed-degraded",
    "link.width-degraded",
    "link.errors",
    "pci.link-degraded",
    "nccl.gpudirect-off",
)


def usual_suspects(cluster: Cluster) -> Iterator[Observation]:
    if not cluster.statements:
        return
    named = {finding for host in cluster.hosts for finding in _contradicted(host)}
    for suspicion in suspicions():
        complaint = cluster.said(*suspicion.complaints)
        circumstances = [said for each in suspicion.remarks if (said := cluster.said(each))]
        if complaint and len(circumstances) == len(suspicion.remarks) and not cluster.said(*suspicion.unless):
            quotes = [each.quote for each in (complaint, *circumstances)]
            for finding in (each for each in suspicion.suspects if each not in named):
                named.add(finding)
                yield allows(finding, EVERYWHERE, suspicion.because, *quotes, cost=-len(named))


def _contradicted(host: Host) -> Iterator[str]:
    """Not ruled out, as another port or node may have the fault, and no longer worth a guess."""
    carrying = [each for each in host.interfaces if value_of(each.carrier)]
    if host.adapters:
        yield "pci.adapter-missing"
    if carrying or any(port.is_active for _, port in host.infiniband_ports()):
        yield from ("sm.missing", "link.down", "adapter.wrong-port-type")
    if any(value_of(each.addresses) for each in carrying):
        yield "ipoib.not-configured"
    if any(each.values["nodes"] == "1" for each in host.events("nccl-size")):
        yield from (*_OF_A_FABRIC, *_OF_A_SLOW_PATH)


def module_said_to_be_absent(cluster: Cluster) -> Iterator[Observation]:
    said, trouble = cluster.said(Remark.NOT_LOADED), cluster.said(*Complaint, Remark.FAILURE)
    if said and trouble:
        detail, values = f"{said.value} is said not to be loaded.", {"module": said.value}
        yield hints("driver.module-missing", EVERYWHERE, detail, said.quote, trouble.quote, values=values)


def without_infiniband(cluster: Cluster) -> Iterator[Observation]:
    """MPI and NCCL look for adapters on every laptop, and say so."""
    if cluster.said(Remark.NO_INFINIBAND) and not any(host.adapters for host in cluster.hosts):
        yield from (rules_out(each, EVERYWHERE, "the machine is said to have no InfiniBand") for each in _OF_A_FABRIC)


CHECKS = (usual_suspects, without_infiniband, module_said_to_be_absent)
