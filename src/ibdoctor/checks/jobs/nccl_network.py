"""Which network NCCL chose on each node."""

from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, Logged, is_on, of_the_job
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Fact
from ibdoctor.model.observations import Observation, Stance, hints, shows, suggests
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subjects import EVERYWHERE, Place

FALLBACK = "nccl.socket-fallback"
_CHOICES = ("nccl-no-library", "nccl-no-device", "nccl-channel", "nccl-network")


def sockets(job: Job) -> Iterator[Observation]:
    choices = job.by_host(*_CHOICES)
    on_sockets = [each for each in choices.values() if _network(each) == "socket"]
    if not on_sockets:
        if not choices and not job.failure and job.cluster.doubt and (switched_off := _switch(job)):
            yield hints(FALLBACK, EVERYWHERE, "A setting keeps NCCL off InfiniBand.", switched_off)
        return
    others = [each for each in choices.values() if _network(each) != "socket"]
    stance = _fallback_stance(job, has_others=bool(others))
    if stance is None:
        detail = "The log shows no traffic between nodes."
        yield shows("nccl.sockets-on-one-node", on_sockets[0].host.subject(), detail, on_sockets[0].quote)
        return
    switched_off = _switch(job)
    for each in on_sockets:
        if others:
            detail = f"It uses sockets, while {others[0].host.name} uses {others[0].value('network')}."
            yield stance(FALLBACK, each.host.subject(), detail, each.quote, others[0].quote, severity=Severity.ERROR)
        else:
            detail = "A setting keeps NCCL off InfiniBand." if switched_off else "NCCL found no RDMA device to use."
            yield stance(FALLBACK, each.host.subject(), detail, each.quote, switched_off)
    # A job that cannot connect over TCP has another fault, whatever keeps it off InfiniBand.
    if not switched_off and not job.first("nccl-connect-failed"):
        yield from _reasons_for_sockets(job, is_doubtful=stance is hints)


def _fallback_stance(job: Job, *, has_others: bool) -> Stance | None:
    spans = spans_nodes(job)
    if has_others:
        return shows
    if spans is False:
        return None
    said = job.cluster.said(Complaint.NO_DEVICE, Remark.WANTS_INFINIBAND, Remark.ADAPTER_MODEL)
    if job.slowness or said or job.has_infiniband or (spans and job.first("nccl-sockets-on-ipoib")):
        return shows if spans else suggests
    # Nothing says that these nodes have InfiniBand, and sockets alone do not make a job fail.
    if spans:
        return hints if job.failure or _switch(job) else suggests
    wish = job.cluster.said(Remark.CONTAINER, Remark.HAS_INFINIBAND)
    is_wanted = job.setting("NCCL_IB_HCA") or job.first("nccl-sockets-on-ipoib") or wish
    return hints if is_wanted else None


def _switch(job: Job) -> Fact[str] | None:
    disabled, network = job.setting("NCCL_IB_DISABLE"), job.setting("NCCL_NET")
    return disabled if is_on(disabled) else network if network and network.value.lower() == "socket" else None


def _reasons_for_sockets(job: Job, *, is_doubtful: bool) -> Iterator[Observation]:
    for each in job.by_host("nccl-no-library").values():
        yield (hints if is_doubtful else suggests)(
            "verbs.library-missing", each.host.subject(), "NCCL cannot load libibverbs.", each.quote
        )
    container = job.cluster.said(Remark.CONTAINER)
    for each in job.by_host("nccl-no-device").values() if container else ():
        subject, proof = each.host.subject(), (each.quote, container and container.quote)
        yield hints("verbs.device-access", subject, "The container may lack /dev/infiniband.", *proof, cost=1)
        yield hints("verbs.provider-missing", subject, "The container's image may lack the provider.", *proof)


def spans_nodes(job: Job) -> bool | None:
    sizes = [int(each.value("nodes")) for each in job.logged("nccl-size")]
    hosts = job.by_host(*_CHOICES, "nccl-bootstrap", "nccl-connect-failed")
    if max(sizes, default=0) > 1 or sum(Place(name).is_named_host for name in hosts) > 1:
        return True
    return False if sizes else True if job.first("nccl-channel") or job.cluster.said(Remark.SEVERAL_NODES) else None


def plugins(job: Job) -> Iterator[Observation]:
    """Sockets against InfiniBand is a node without a device, unless only one side has a plugin."""
    groups: dict[str, list[Logged]] = {}
    for each in job.by_host("nccl-network").values():
        groups.setdefault(_network(each), []).append(each)
    if len(groups) < 2:
        return
    odd, *_, usual = sorted(groups.values(), key=len)
    if "socket" in groups and len(groups) == 2:
        without_plugin = job.by_host("nccl-no-plugin")
        lacking = {name for name, group in groups.items() if any(each.host.name in without_plugin for each in group)}
        if lacking != {"socket"} or any(name.startswith("ib") for name in groups):
            return
    for each in odd:
        detail = f"It uses the network {each.value('network')}, and {usual[0].host.name} {usual[0].value('network')}."
        stance = suggests if job.failure else hints
        yield stance("nccl.plugin-mismatch", each.host.subject(), detail, each.quote, usual[0].quote)


def _network(choice: Logged) -> str:
    return choice.value("network").lower() or "socket"


def plugin_on_some_nodes(job: Job) -> Iterator[Observation]:
    loaded = job.by_host("nccl-plugin")
    if witness := next(iter(loaded.values()), None):
        for name, each in job.by_host("nccl-no-plugin").items():
            if name not in loaded:
                detail = f"It finds no network plugin, while {witness.host.name} loads one."
                stance = suggests if job.failure else hints
                yield stance("nccl.plugin-mismatch", each.host.subject(), detail, each.quote, witness.quote)


CHECKS = of_the_job(sockets, plugins, plugin_on_some_nodes)
