"""Whether UCX has, and is allowed, the devices that the job needs."""

import re
from collections.abc import Iterator
from itertools import chain

from ibdoctor.checks.jobs.job import Job, listed_in, of_the_job
from ibdoctor.checks.jobs.open_mpi import chips_in
from ibdoctor.model.evidence import Proof, Quote, value_of
from ibdoctor.model.hardware import DeviceListing
from ibdoctor.model.host import Host
from ibdoctor.model.jobs import UcxBuild, UcxResources
from ibdoctor.model.mpi import dotted
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Remark
from ibdoctor.model.subjects import EVERYWHERE

NO_VERBS, UNAVAILABLE, WRONG_DEVICE = "ucx.no-verbs", "ucx.device-unavailable", "ucx.wrong-device"
_RDMA_TRANSPORT = re.compile(r"\b(?:rc|ud|dc|ib)(?:_\w+)?\b")
_RDMA_PORT = re.compile(r"(\w+):(\d)\b")
_FEW_HOSTS = 16
_FIRST_FOR_THE_MLX_PROVIDER = (1, 7)
_FIRST_TO_NAME = {"ConnectX-6": (1, 5), "ConnectX-7": (1, 10), "BlueField-3": (1, 15), "ConnectX-8": (1, 18)}


def without_verbs(job: Job) -> Iterator[Observation]:
    for host in job.cluster.hosts if job.is_in_question else ():
        build, resources = host.latest(UcxBuild), host.latest(UcxResources)
        if resources and any(map(_RDMA_TRANSPORT.match, resources.transports)):
            yield rules_out(NO_VERBS, host.subject(), "ucx_info lists RDMA transports")
        elif build and build.without_verbs:
            yield shows(NO_VERBS, host.subject(), "UCX was configured without verbs.", build.without_verbs)
        elif resources and resources.complete:
            yield from _no_rdma_offered(job, host, resources.quote, is_listing=True)
    for each in job.by_host("ucx-unavailable").values():
        wanted, offered = each.value("wanted"), each.value("offered")
        if offered and _names_rdma(wanted) and not _names_rdma(offered):
            yield from _no_rdma_offered(job, each.host, each.quote, is_listing=False)


def _names_rdma(names: str) -> bool:
    return bool(_RDMA_PORT.search(names) or _RDMA_TRANSPORT.search(names))


def _no_rdma_offered(job: Job, host: Host, quote: Quote, *, is_listing: bool) -> Iterator[Observation]:
    """UCX also leaves out ports that are not Active, so only an Active one convicts the build."""
    ports = [port for _, port in host.ports() if port.state]
    if active := next((port.state for port in ports if port.is_active), _active_infiniband(host)):
        detail = "UCX offers no RDMA transport, although a port is Active."
        yield suggests(NO_VERBS, host.subject(), detail, quote, active)
    elif (is_listing or any(job.cluster.all(UcxBuild))) and not ports:
        yield hints(NO_VERBS, host.subject(), "UCX offers no RDMA transport.", quote)
    if container := job.cluster.said(Remark.CONTAINER):
        detail = "UCX finds no RDMA device, and the container may lack /dev/infiniband."
        yield hints("verbs.device-access", host.subject(), detail, quote, container.quote)


def named_devices(job: Job) -> Iterator[Observation]:
    for host, setting in job.hosts_setting("UCX_NET_DEVICES"):
        listing = host.latest(DeviceListing)
        for device, number in _RDMA_PORT.findall(",".join(listed_in(setting))):
            adapter = host.adapter(device)
            port = next((each for each in adapter.ports if each.number == int(number)), None) if adapter else None
            if listing and listing.names and device not in listing.names:
                detail = f"UCX_NET_DEVICES names {device}, and the adapters are {', '.join(listing.names)}."
                yield suggests(UNAVAILABLE, host.subject(), detail, setting, listing.quote)
            elif adapter is None and job.trouble and (known := [each for each in host.adapters if each.name]):
                detail = f"UCX_NET_DEVICES names {device}, which is not among the adapters shown."
                yield hints(UNAVAILABLE, host.subject(), detail, setting, known[0].quote)
            elif port and port.state and not port.is_active and job.trouble:
                detail = "UCX_NET_DEVICES names this port, which is not Active."
                yield suggests(UNAVAILABLE, host.subject(adapter, port), detail, setting, port.state)


def unreachable_peers(job: Job) -> Iterator[Observation]:
    limit = job.setting("UCX_TLS", "UCX_NET_DEVICES")
    for each in job.by_host("ucx-unreachable").values():
        subject, detail = each.host.subject(), "UCX has no transport that reaches a peer"
        if limit and not each.value("rdma"):
            yield suggests(UNAVAILABLE, subject, f"{detail} among those that {limit.value} allows.", each.quote, limit)
        elif each.value("rdma"):
            yield hints(WRONG_DEVICE, subject, f"{detail}: the two may use different fabrics.", each.quote, cost=1)
            yield hints("mpi.mixed-adapters", subject, f"{detail}: their adapters may share none.", each.quote)
        else:
            yield hints(UNAVAILABLE, subject, f"{detail}, and tried no RDMA transport.", each.quote)


def stray_ethernet_ports(job: Job) -> Iterator[Observation]:
    for each in job.logged("retry"):
        infiniband = each.value("layer").lower() == "roce" and _active_infiniband(each.host)
        if infiniband and not job.setting("UCX_NET_DEVICES"):
            detail = "UCX timed out on an Ethernet port, while the node has InfiniBand."
            yield suggests(WRONG_DEVICE, each.subject, detail, each.quote, infiniband)
        elif each.value("library") == "ucx" and not job.setting("UCX_NET_DEVICES"):
            ethernet = next(
                (port.link_layer for _, port in each.host.ports() if port.is_ethernet and port.is_active), None
            )
            if ethernet and _active_infiniband(each.host):
                detail = "UCX uses every active port unless told otherwise, and one is Ethernet."
                yield hints(WRONG_DEVICE, each.host.subject(), detail, each.quote, ethernet)


def lanes_over_ethernet(job: Job) -> Iterator[Observation]:
    for each in job.logged("ucx-lanes") if job.cluster.doubt else ():
        ports = [(a, p) for host in job.cluster.hosts[:_FEW_HOSTS] for a, p in host.ports()]
        used = (adapter for adapter, port in ports if port.is_ethernet and f"/{adapter.name}:" in each.quote.text)
        if (adapter := next(used, None)) and not all(port.is_ethernet for _, port in ports):
            detail = f"UCX also sends over {adapter.name}, which is an Ethernet port."
            yield hints(WRONG_DEVICE, each.host.subject(), detail, each.quote, adapter.quote)


def _active_infiniband(host: Host) -> Proof:
    active = (port.state for _, port in host.infiniband_ports() if port.is_active)
    return next(chain(active, (each.carrier for each in host.interfaces if value_of(each.carrier))), None)


def older_than_the_adapter(job: Job) -> Iterator[Observation]:
    versions = {build.version.value: build.version for _, build in job.cluster.all(UcxBuild) if build.version}
    for name, chip in chips_in(job.cluster).items() if versions and job.trouble else ():
        for version in versions.values():
            if version.value < (first := _FIRST_TO_NAME.get(name, ())):
                detail = f"UCX {dotted(version.value)} predates {name}, which it names from {dotted(first)}."
                yield hints("ucx.version", EVERYWHERE, detail, version, chip)


def beneath_intel_mpi(job: Job) -> Iterator[Observation]:
    """Intel MPI's mlx provider is a thin layer on the system's UCX."""
    failure = job.first("ofi-failed")
    for host, build in job.cluster.all(UcxBuild) if failure else ():
        if failure and build.version and build.version.value < _FIRST_FOR_THE_MLX_PROVIDER:
            detail = f"libfabric cannot open its provider, and the UCX beneath it is {dotted(build.version.value)}."
            yield hints("ucx.version", host.subject(), detail, failure.quote, build.version, cost=1)


CHECKS = of_the_job(
    beneath_intel_mpi,
    without_verbs,
    named_devices,
    unreachable_peers,
    stray_ethernet_ports,
    lanes_over_ethernet,
    older_than_the_adapter,
)
