"""The interface over which NCCL's ranks meet."""

import re
from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, Logged, of_the_job
from ibdoctor.checks.jobs.nccl_network import spans_nodes
from ibdoctor.model.observations import Observation, hints, suggests

WRONG_INTERFACE = "nccl.wrong-interface"
_LOCAL_INTERFACE = re.compile(r"lo$|docker|virbr|veth|br-|cni|idrac|usb|enp\w+u\d")
_LOCAL_ADDRESS = re.compile(r"127\.|172\.17\.0\.1$|192\.168\.122\.1$|169\.254\.")


def bootstrap(job: Job) -> Iterator[Observation]:
    chosen = {each.host.name: each for each in job.logged("nccl-adapters", "nccl-bootstrap") if each.value("address")}
    refusal = job.first("nccl-connect-failed")
    spans = spans_nodes(job)
    for each in chosen.values():
        is_local = _LOCAL_INTERFACE.match(each.value("bootstrap")) or _LOCAL_ADDRESS.match(each.value("address"))
        if is_local and (spans or (refusal and spans is None)):
            detail = f"NCCL starts up over {_interface(each)}, which other nodes cannot reach."
            yield suggests(WRONG_INTERFACE, each.host.subject(), detail, each.quote, refusal and refusal.quote)
    networks = {tuple(re.split("[.:]", each.value("address"))[:2]): each for each in chosen.values()}
    if len(networks) > 1 and job.failure and not job.first("retry"):
        one, other, *_ = networks.values()
        detail = f"NCCL starts up over {_interface(other)} here, and over {_interface(one)} on {one.host.name}."
        yield (suggests if refusal else hints)(WRONG_INTERFACE, other.host.subject(), detail, other.quote, one.quote)


def link_local_bootstrap(job: Job) -> Iterator[Observation]:
    """An interface with only a link-local address has not been set up for IP."""
    for each in job.by_host("nccl-bootstrap").values() if job.failure and spans_nodes(job) is not False else ():
        if each.value("address").startswith("fe80:") and not job.first("retry"):
            detail = f"NCCL starts up over {_interface(each)}, which has only a link-local address."
            yield suggests(WRONG_INTERFACE, each.host.subject(), detail, each.quote, job.failure)


def refused_connections(job: Job) -> Iterator[Observation]:
    for each in job.by_host("nccl-connect-failed").values():
        peer, subject = each.value("peer_address"), each.host.subject()
        is_local = _LOCAL_ADDRESS.match(peer) or peer.startswith("fe80:")
        stance = suggests if is_local or each.value("reason").lower().startswith("network") else hints
        detail = f"NCCL could not open a TCP connection to {peer or 'a peer'}."
        yield stance(WRONG_INTERFACE, subject, detail, each.quote, cost=1)
        yield hints("mpi.launch-blocked", subject, f"{detail} A firewall can cause that.", each.quote)


def _interface(chosen: Logged) -> str:
    return f"{chosen.value('bootstrap')} ({chosen.value('address')})"


CHECKS = of_the_job(bootstrap, link_local_bootstrap, refused_connections)
