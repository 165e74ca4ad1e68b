"""What an MPI job chose or was told to use: its layer, provider, PMI and build."""

from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, listed_in, of_the_job
from ibdoctor.model.evidence import Fact
from ibdoctor.model.host import Host
from ibdoctor.model.jobs import FabricProviders, SlurmPmiTypes
from ibdoctor.model.mpi import OpenMpiBuild, Version, dotted
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE

PROVIDER, PMI, TCP = "ofi.wrong-provider", "mpi.pmi-mismatch", "mpi.tcp-fallback"
_PROVIDER_SETTINGS = ("FI_PROVIDER", "I_MPI_OFI_PROVIDER")
_INTEL_PROVIDERS = ("psm", "psm2", "psm3", "opx")
_LOCAL_OR_TCP = {"self", "sm", "vader", "smcuda", "shm", "posix", "sysv", "cma", "tcp"}


def layers(job: Job) -> Iterator[Observation]:
    chosen = list(job.by_host("pml-chosen", "ucx-chosen").values())
    # ob1 is what a rank is left with when the better layers find no device.
    better = next((each for each in chosen if each.value("pml") != "ob1"), None)
    for each in chosen:
        if better and each.value("pml") != better.value("pml"):
            detail = f"It chose {each.value('pml')}, and {better.host.name} {better.value('pml')}."
            yield shows("mpi.pml-mismatch", each.host.subject(), detail, each.quote, better.quote)


def told_to_use_tcp(job: Job) -> Iterator[Observation]:
    names = ["UCX_TLS", "I_MPI_FABRICS"] + ["OMPI_MCA_btl"] * (listed_in(job.setting("OMPI_MCA_pml")) != ["ucx"])
    for name in names if job.slowness else ():
        setting = job.setting(name)
        allowed = {part for each in listed_in(setting) for part in each.split(":")}
        if "tcp" in allowed and allowed <= _LOCAL_OR_TCP:
            fix = f"Unset {name}, or add an InfiniBand transport to it."
            yield suggests(TCP, EVERYWHERE, f"{name} allows only TCP between nodes.", setting, fix=fix)


def providers(job: Job) -> Iterator[Observation]:
    logged = job.first("ofi-provider")
    provider = Fact(logged.value("provider"), logged.quote) if logged else job.setting(*_PROVIDER_SETTINGS)
    if provider is None or not job.is_in_question:
        return
    name = provider.value.partition(";")[0].lower()
    nvidia = next((a for host in job.cluster.hosts for a in host.adapters if a.name.startswith("mlx")), None)
    if name in ("tcp", "sockets") and (logged or job.slowness):
        stance = shows if job.has_infiniband else suggests if job.slowness else hints
        yield stance(TCP, EVERYWHERE, f"The MPI runs on the {name} provider.", provider)
        yield hints(PROVIDER, EVERYWHERE, f"libfabric uses {name}, and no RDMA provider.", provider)
    elif name in _INTEL_PROVIDERS and nvidia and job.trouble:
        detail = f"The provider is {name}, which is made for other adapters than {nvidia.name}."
        yield suggests(PROVIDER, EVERYWHERE, detail, provider, nvidia.quote)
    for host, listing in job.cluster.all(FabricProviders) if not logged and name.isalnum() else ():
        if listing.complete and name not in listing.names:
            detail = f"The job asks for {name}, and libfabric has {', '.join(sorted(listing.names))}."
            yield suggests(PROVIDER, host.subject(), detail, provider, listing.quote)


def verbs_without_addresses(job: Job) -> Iterator[Observation]:
    """The verbs provider has connected endpoints only on ports whose interface has an IP address."""
    refusal = job.first("no-fabric-provider")
    for host, listing in job.cluster.all(FabricProviders):
        if refusal and "verbs" in listing.names:
            detail = "libfabric has the verbs provider, and no endpoint of the kind asked for."
            yield hints("ipoib.not-configured", host.subject(), detail, refusal.quote, listing.quote)
            yield rules_out("verbs.provider-missing", host.subject(), "libfabric lists a verbs device")


def pmi(job: Job) -> Iterator[Observation]:
    asked = job.setting("SLURM_MPI_TYPE")
    if asked is None or not job.is_in_question:
        return
    for host, offered in job.cluster.all(SlurmPmiTypes):
        if not any(name.startswith(asked.value) for name in offered.names):
            detail = f"The job asks for {asked.value}, and Slurm has {', '.join(sorted(offered.names))}."
            yield suggests(PMI, host.subject(), detail, asked, offered.quote)
    for host, build in job.cluster.all(OpenMpiBuild) if asked.value == "pmi2" else ():
        if build.version and build.version.value >= (5,):
            yield suggests(PMI, host.subject(), "srun offers PMI-2, which Open MPI 5 dropped.", asked, build.version)
        elif build.slurm_pmi and not build.slurm_pmi.value:
            yield suggests(PMI, host.subject(), "srun offers PMI-2, which this build lacks.", asked, build.slurm_pmi)


def builds(job: Job) -> Iterator[Observation]:
    latest = {host.name: (host, build.version) for host, build in job.cluster.all(OpenMpiBuild) if build.version}
    groups: dict[Version, list[tuple[Host, Fact[Version]]]] = {}
    for host, version in latest.values():
        groups.setdefault(version.value[:2], []).append((host, version))
    if len(groups) > 1 and job.failure:
        *odd, ((witness, usual), *_) = sorted(groups.values(), key=len)
        for host, version in (each for group in odd for each in group):
            detail = f"It has Open MPI {dotted(version.value)}, and {witness.name} has {dotted(usual.value)}."
            yield suggests("mpi.version-mismatch", host.subject(), detail, version, usual)


CHECKS = of_the_job(layers, told_to_use_tcp, providers, verbs_without_addresses, pmi, builds)
