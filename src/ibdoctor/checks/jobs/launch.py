"""Jobs that cannot start on another node."""

from collections.abc import Iterator
from ipaddress import ip_address

from ibdoctor.checks.jobs.job import TCP_FAILURES, Job, of_the_job
from ibdoctor.checks.jobs.names import NAMES
from ibdoctor.model.evidence import value_of
from ibdoctor.model.jobs import Firewall
from ibdoctor.model.mpi import OpenMpiBuild
from ibdoctor.model.observations import Observation, hints, shows, suggests
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.subnet import Interface

BLOCKED, WRONG_INTERFACE = "mpi.launch-blocked", "mpi.wrong-interface"


def one_direction(job: Job) -> Iterator[Observation]:
    """The same two adapters serve both directions; ssh, TCP and name lookup do not."""
    cluster = job.cluster
    said = job.one_way
    if said and (cluster.said(Remark.MPI_JOB) or any(cluster.all(OpenMpiBuild))):
        detail = (
            "The job works or fails by where it is started. Both runs use the same adapters, "
            "so the fault is in the launch"
        )
        yield hints(NAMES, EVERYWHERE, f"{detail}: most often a node that resolves a name wrongly.", said)
        yield hints(BLOCKED, EVERYWHERE, f"{detail}: a firewall or an ssh key can act one way.", said)


def ssh(job: Job) -> Iterator[Observation]:
    launch = job.first("launch-failed")
    if launch or job.cluster.said(Remark.MPI_JOB):
        for each in job.logged("ssh-refused"):
            detail = f"ssh to {each.value('peer') or 'another node'} fails: {each.value('reason')}."
            # A host that does not answer may be the wrong host.
            stance = shows if launch and not each.value("peer") else suggests
            yield stance(BLOCKED, each.host.subject(), detail, each.quote, values=each.event.values)


def firewalls(job: Job) -> Iterator[Observation]:
    """Most firewalls on a cluster trust its own network, so one counts only beside a failed connection."""
    failed = job.first(*TCP_FAILURES) or job.cluster.said(Complaint.ONE_DIRECTION)
    hang = job.cluster.said(Remark.MPI_JOB) and job.cluster.said(Complaint.HANG)
    if (symptom := failed or hang) is None:
        return
    for host in job.cluster.hosts:
        if (firewall := host.latest(Firewall)) and firewall.blocks_inbound.value:
            detail = "Its firewall turns away TCP ports that it has no rule for, and launchers pick theirs at random."
            yield (suggests if failed else hints)(
                BLOCKED, host.subject(), detail, firewall.blocks_inbound, symptom.quote
            )


def turned_away(job: Job) -> Iterator[Observation]:
    """'No route to host' comes from a firewall that rejects, or from an address on a dead interface."""
    lifeless = [
        (host, each)
        for host in job.cluster.hosts
        for each in host.interfaces
        if value_of(each.carrier) is False and each.addresses
    ]
    for each in job.by_host("tcp-no-route").values():
        peer, subject = each.value("peer_address"), each.host.subject()
        if dead := next((pair for pair in lifeless if _is_in_subnet(peer, pair[1])), None):
            detail = f"Ranks connect to {peer}, in the subnet of {dead[1].name}, which has an address and no carrier."
            yield suggests(WRONG_INTERFACE, subject, detail, each.quote, dead[1].addresses, dead[1].carrier)
            continue
        detail = f"A TCP connection to {peer} found no route"
        stance = suggests if job.cluster.said(Remark.NO_FIREWALL) else hints
        yield stance(WRONG_INTERFACE, subject, f"{detail}: Open MPI tries every interface that is up.", each.quote)
        if stance is hints:
            yield hints(
                BLOCKED, subject, f"{detail}, which is also how a firewall turns one away.", each.quote, cost=-1
            )


def _is_in_subnet(peer: str, interface: Interface) -> bool:
    try:
        return any(ip_address(peer) in each.network for each in value_of(interface.addresses) or ())
    except ValueError:  # The author has masked the address.
        return False


CHECKS = of_the_job(one_direction, ssh, firewalls, turned_away)
