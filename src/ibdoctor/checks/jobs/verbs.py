"""What verbs needs in user space: its libraries, a provider and the device files."""

from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, of_the_job
from ibdoctor.model.evidence import Quote
from ibdoctor.model.hardware import DeviceListing
from ibdoctor.model.host import Host
from ibdoctor.model.jobs import DeviceFiles, Linkage
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Remark
from ibdoctor.model.system import Packages

ACCESS, PROVIDER = "verbs.device-access", "verbs.provider-missing"
_LIBRARIES = ("libibverbs.", "librdmacm.")
# NVIDIA's legacy stack packaged each provider by itself.
_DEBIAN_PROVIDERS = ("ibverbs-providers", "libmlx4-1", "libmlx5-1", "libipathverbs1", "libmthca1")


def device_files(job: Job) -> Iterator[Observation]:
    for host in job.cluster.hosts:
        if (listing := host.latest(DeviceFiles)) is None:
            continue
        verbs = {name: is_open for name, is_open in listing.open_to_all.items() if name.startswith("uverbs")}
        closed = next((name for name, is_open in verbs.items() if is_open.value is False), None)
        if not verbs and listing.complete and (host.adapters or job.is_in_question):
            yield shows(ACCESS, host.subject(), "There is no /dev/infiniband/uverbs file.", listing.quote)
        elif closed and job.is_in_question:
            yield suggests(ACCESS, host.subject(), f"Not every user may read and write {closed}.", verbs[closed])
        elif listing.complete and (devices := host.latest(DeviceListing)) and len(verbs) < len(devices.names):
            detail = f"The kernel has {len(devices.names)} devices, and only {len(verbs)} have a device file here."
            yield hints(ACCESS, host.subject(), detail, listing.quote, devices.quote)
        elif verbs and not closed and not job.cluster.said(Remark.CONTAINER):
            yield rules_out(ACCESS, host.subject(), "the device files are there")


def hidden_adapters(job: Job) -> Iterator[Observation]:
    """The kernel has the adapter, and verbs does not."""
    container = job.cluster.said(Remark.CONTAINER)
    for host in job.cluster.hosts:
        if (unseen := _no_devices(host)) is None:
            continue
        packages = host.latest(Packages)
        if packages and _lacks_providers(packages):
            detail = "libibverbs1 is installed without ibverbs-providers."
            yield suggests(PROVIDER, host.subject(), detail, packages.versions["libibverbs1"], unseen)
        elif driven := next((each for each in host.adapters if each.name and each.ports), None):
            detail = f"The kernel drives {driven.name}, and verbs does not see it."
            has_files = any(name.startswith("uverbs") for each in host.all(DeviceFiles) for name in each.open_to_all)
            yield (suggests if has_files else hints)(PROVIDER, host.subject(), detail, unseen, driven.quote, cost=1)
        if container:
            detail = "Verbs sees no device, and the container may lack /dev/infiniband."
            yield hints(ACCESS, host.subject(), detail, unseen, container.quote, cost=2)


def _no_devices(host: Host) -> Quote | None:
    quotes = [each.quote for each in host.all(DeviceListing) if each.through_verbs and not each.names]
    quotes += (each.quote for each in host.events("no-devices"))
    return quotes[0] if quotes else None


def _lacks_providers(packages: Packages) -> bool:
    command = packages.quote.text
    would_show = packages.complete or ("grep" in command and "verbs" in command.replace("libibverbs", ""))
    return would_show and "libibverbs1" in packages.versions and packages.versions.keys().isdisjoint(_DEBIAN_PROVIDERS)


def unresolved_libraries(job: Job) -> Iterator[Observation]:
    for host, linkage in job.cluster.all(Linkage):
        for library, path in linkage.paths.items():
            if not path.value and library.startswith(_LIBRARIES):
                yield shows("verbs.library-missing", host.subject(), f"The loader does not find {library}.", path)
            elif not path.value and library.startswith("libucp.") and job.is_in_question:
                detail = f"The loader does not find {library}, so the MPI cannot use UCX here."
                yield suggests("mpi.no-ib-transport", host.subject(), detail, path)


CHECKS = of_the_job(device_files, hidden_adapters, unresolved_libraries)
