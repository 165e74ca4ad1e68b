"""The warnings of Open MPI's openib, which matter only if nothing else carries the traffic."""

from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, Logged, is_on, listed_in, of_the_job
from ibdoctor.checks.jobs.open_mpi import NO_TRANSPORT, UNSUPPORTED, other_transport, versions_in
from ibdoctor.model.evidence import Proof
from ibdoctor.model.mpi import OpenMpiBuild, dotted
from ibdoctor.model.observations import Observation, allows, hints, shows, suggests
from ibdoctor.model.statements import Remark
from ibdoctor.model.subjects import EVERYWHERE

_WARNINGS = ("openib-skips-port", "openib-unknown-part", "openib-init-failed", "openib-cannot-connect")


def warnings(job: Job) -> Iterator[Observation]:
    warning = job.first(*_WARNINGS)
    if warning is None:
        return
    chosen, built_in = _ucx_chosen(job), _ucx_built_in(job)
    if chosen or built_in:
        detail = "UCX is in use." if chosen else "This build has UCX, which it prefers to openib."
        yield shows("mpi.openib-noise", EVERYWHERE, detail, warning.quote, chosen or built_in)
        if not chosen and job.trouble:
            yield hints(UNSUPPORTED, EVERYWHERE, "openib warns, and nothing shows that UCX took over.", warning.quote)
        return
    for name in _WARNINGS:
        for each in job.by_host(name).values():
            yield from _meaning_without_ucx(job, name, each)


def _meaning_without_ucx(job: Job, name: str, warning: Logged) -> Iterator[Observation]:
    subject, quote = warning.subject, warning.quote
    if name == "openib-skips-port":
        detail = "openib leaves this InfiniBand port to UCX, and nothing shows that UCX is there."
        yield (suggests if job.trouble else allows)(NO_TRANSPORT, subject, detail, quote)
        yield hints(UNSUPPORTED, subject, "From Open MPI 4.0, openib does not serve InfiniBand by default.", quote)
    elif name == "openib-unknown-part":
        part = f"part {warning.value('part')}" if warning.value("part") else "this adapter"
        yield suggests(UNSUPPORTED, subject, f"openib has no settings for {part}, and falls back on slow ones.", quote)
    elif name == "openib-init-failed":
        yield hints(UNSUPPORTED, subject, "openib gave up on the adapter, which is harmless if UCX is in use.", quote)
    else:
        detail = "openib has no way to connect over this port"
        yield hints(UNSUPPORTED, subject, f"{detail}, which is harmless if the job uses another.", quote)


def _ucx_chosen(job: Job) -> Proof:
    if job.first("ucx-refused"):
        return None
    logged, setting = job.first("ucx-chosen"), job.setting("OMPI_MCA_pml")
    return logged.quote if logged else setting if listed_in(setting) == ["ucx"] else None


def _ucx_built_in(job: Job) -> Proof:
    pml = job.setting("OMPI_MCA_pml")
    if job.first("ucx-refused", "pml-chosen") or (pml and pml.value in ("ob1", "^ucx")):
        return None
    if tried := job.first("ucx-no-worker"):
        return tried.quote
    offered = (other_transport(build) for _, build in job.cluster.all(OpenMpiBuild))
    return next((each for each in offered if each and each.value.endswith("ucx")), None)


def fell_back(job: Job) -> Iterator[Observation]:
    """openib says this on any machine without an adapter, so something must say that there should be one."""
    wish = job.cluster.said(Remark.HAS_INFINIBAND, Remark.ADAPTER_MODEL, Remark.SWITCH_MODEL)
    if (wish or job.slowness or job.has_infiniband) and not _ucx_chosen(job):
        for each in job.by_host("openib-no-device").values():
            detail = "openib found no device, so another transport takes over."
            yield suggests("mpi.tcp-fallback", each.host.subject(), detail, each.quote)


def demanded(job: Job) -> Iterator[Observation]:
    """An old job script names openib to an Open MPI that will not use it."""
    transports, versions = job.setting("OMPI_MCA_btl"), versions_in(job.cluster)
    if "openib" not in listed_in(transports) or not versions or not job.trouble:
        return
    version, allowed = versions[-1], is_on(job.setting("OMPI_MCA_btl_openib_allow_ib"))
    if version.value >= ((5,) if allowed else (4,)) and not (_ucx_chosen(job) or _ucx_built_in(job)):
        fate = "has none" if version.value >= (5,) else "keeps it off InfiniBand ports"
        detail = f"The job asks for openib, and Open MPI {dotted(version.value)} {fate}."
        yield suggests(UNSUPPORTED, EVERYWHERE, detail, transports, version)


def no_common_transport(job: Job) -> Iterator[Observation]:
    if seen := job.first("no-common-transport"):
        tried = seen.value("btls").split()
        detail = "Two ranks share no transport" + (f" among {', '.join(tried)}." if tried else ".")
        if "openib" in tried:
            causes = ["link.down", "subnet.split", "mpi.mixed-adapters"]
        else:
            causes = ["mpi.wrong-interface"] * ("tcp" in tried) + [NO_TRANSPORT, "verbs.provider-missing", "link.down"]
        for place, cause in enumerate(causes):
            yield hints(cause, EVERYWHERE, detail, seen.quote, cost=-place)


def default_prefix(job: Job) -> Iterator[Observation]:
    """Ports that answer to different subnet managers are on different fabrics."""
    warning = job.first("default-prefix")
    for host in job.cluster.hosts if warning else ():
        managers = {p.sm_lid.value: p.sm_lid for _, p in host.infiniband_ports() if p.is_active and p.sm_lid}
        if warning and len(managers) > 1:
            detail = "Its ports share the default prefix, and have different subnet managers."
            yield suggests("subnet.default-prefix", host.subject(), detail, warning.quote, *managers.values())


CHECKS = of_the_job(default_prefix, warnings, fell_back, demanded, no_common_transport)
