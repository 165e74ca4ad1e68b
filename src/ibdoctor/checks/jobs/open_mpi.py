"""Whether an Open MPI build can use the adapters."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ibdoctor.checks.jobs.job import Job, is_on, of_the_job
from ibdoctor.knowledge.hardware import adapter_chips, chip_named, chip_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Fact
from ibdoctor.model.mpi import Components, OpenMpiBuild, Version, dotted
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Remark
from ibdoctor.model.subjects import EVERYWHERE, Subject

NO_TRANSPORT, UNSUPPORTED = "mpi.no-ib-transport", "mpi.openib-unsupported"
_FABRICS = {"ucx", "mxm", "psm", "psm2", "ofi", "libfabric"}
_TRANSPORTS = ("pml:ucx", "pml:yalla", "mtl:mxm", "mtl:psm", "mtl:psm2", "mtl:ofi")
_FIRST_TO_KNOW_CONNECTX_6 = {(3, 0): (3, 0, 6), (3, 1): (3, 1, 6), (4, 0): (4, 0, 3)}
_NEVER_KNOWN = ("ConnectX-7", "ConnectX-8", "ConnectX-6 Dx", "BlueField-3")


def transports(job: Job) -> Iterator[Observation]:
    """Of several builds in one report, the last is the one in use. In a scan, each node has its own."""
    builds = [(host, build) for host, build in job.cluster.all(OpenMpiBuild) if build.fabrics or build.components]
    if builds and not job.is_scanned:
        yield from _transports_of(job, builds[-1][1], EVERYWHERE)
    for host, build in builds if job.is_scanned else ():
        if any(port.has_link for _, port in host.infiniband_ports()):
            for each in _transports_of(job, build, host.subject()):
                # Jobs may load another MPI than the one on a login's path.
                yield each if job.is_in_question else replace(each, severity=Severity.WARNING)


def _transports_of(job: Job, build: OpenMpiBuild, subject: Subject) -> Iterator[Observation]:
    version = build.version or next(reversed(versions_in(job.cluster)), None)
    if offered := other_transport(build):
        # A layer that is built in may still fail to load, and PSM or libfabric is no stand-in for UCX.
        if not job.first("ucx-refused") and (offered.value.endswith("ucx") or not job.first("openib-skips-port")):
            yield rules_out(NO_TRANSPORT, subject, f"the build has {offered.value}")
        return
    is_allowed = is_on(job.setting("OMPI_MCA_btl_openib_allow_ib"))
    uses_openib = version is None or version.value < ((5,) if is_allowed else (4,))
    name = f"Open MPI {dotted(version.value)}" if version else "Open MPI"
    why = (
        "has neither openib nor UCX"
        if uses_openib or (version and version.value >= (5,))
        else "has no UCX, and from 4.0 openib leaves InfiniBand ports unused"
    )
    detail = f"This {name} {why}, so traffic between nodes goes over TCP."
    listing = build.components
    if (
        listing
        and _would_show(listing, "pml:ucx")
        and not (uses_openib and (listing.find("btl:openib") or not _would_show(listing, "btl:openib")))
    ):
        stance = shows if version and _would_show(listing, "mtl:psm") else suggests
        yield stance(NO_TRANSPORT, subject, detail, listing.quote, listing.find("btl:openib"), version)
    elif build.fabrics and not (uses_openib and "verbs" in build.fabrics.value):
        yield suggests(NO_TRANSPORT, subject, detail, build.fabrics, version)
    else:
        yield from _transports_shown_in_part(job, listing, subject)
        return
    yield suggests(
        "mpi.tcp-fallback",
        subject,
        "TCP is the only transport left between nodes.",
        listing.quote if listing else build.fabrics,
    )


def _transports_shown_in_part(job: Job, listing: Components | None, subject: Subject) -> Iterator[Observation]:
    """`ompi_info | grep btl` hides the UCX layer, but a build that has it mostly has the uct transport too."""
    if (
        listing
        and (job.trouble or job.cluster.doubt)
        and listing.find("btl:tcp")
        and not any(map(listing.find, ("btl:openib", "btl:uct")))
    ):
        yield hints(NO_TRANSPORT, subject, "The listing shows no InfiniBand transport.", listing.quote)


def adapters_unknown_to_openib(job: Job) -> Iterator[Observation]:
    cluster = job.cluster
    builds = [build for _, build in cluster.all(OpenMpiBuild)]
    if (builds and other_transport(builds[-1])) or not job.is_in_question:
        return
    specified = {build.version.value for build in builds if build.version and (build.fabrics or build.components)}
    versions = versions_in(cluster)
    for name, chip in chips_in(cluster).items() if versions else ():
        for version in versions:
            if (
                version.value < (4,)
                and not _openib_knows(version.value, name)
                and (job.trouble or version.value in specified)
            ):
                detail = (
                    f"Open MPI {dotted(version.value)} has no openib settings for {name}, and falls back on slow ones."
                )
                yield (suggests if version.value in specified else hints)(
                    UNSUPPORTED, EVERYWHERE, detail, version, chip
                )


def _openib_knows(version: Version, chip: str) -> bool:
    if chip == "ConnectX-6":
        return version >= _FIRST_TO_KNOW_CONNECTX_6.get((version[0], version[1]), (4, 1))
    return chip not in _NEVER_KNOWN


def other_transport(build: OpenMpiBuild) -> Fact[str] | None:
    if build.components:
        return next(filter(None, map(build.components.find, _TRANSPORTS)), None)
    listed = sorted(build.fabrics.value & _FABRICS) if build.fabrics else []
    return Fact(listed[0], build.fabrics.quote) if build.fabrics and listed else None


def _would_show(listing: Components, component: str) -> bool:
    """A listing of unknown origin is trusted for a framework of which it shows a member."""
    framework = component.partition(":")[0]
    if listing.searched is None:
        return any(each.value.startswith(framework) for each in listing.present)
    terms = re.findall(r"[a-z]+", listing.searched.replace("mca", ""))
    return not terms or any(term in component for term in terms)


def versions_in(cluster: Cluster) -> list[Fact[Version]]:
    read = [build.version for _, build in cluster.all(OpenMpiBuild) if build.version]
    said = [Fact(tuple(map(int, each.value.split("."))), each.quote) for each in cluster.all_said(Remark.OPEN_MPI)]
    return list({each.value: each for each in read or said}.values())


def chips_in(cluster: Cluster) -> dict[str, Fact[object]]:
    said = {
        chip.name: each.quote
        for each in cluster.all_said(Remark.ADAPTER_MODEL)
        if (chip := chip_named(each.value, adapter_chips()))
    }
    read = {
        chip.name: each.part_id.quote
        for host in cluster.hosts
        for each in host.adapters
        if each.part_id and (chip := chip_of(each))
    }
    return {name: Fact(name, quote) for name, quote in (read or said).items()}


CHECKS = of_the_job(transports, adapters_unknown_to_openib)
