"""The path between a GPU's memory and the adapter."""

from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, of_the_job
from ibdoctor.checks.jobs.nccl_network import spans_nodes
from ibdoctor.model.entries import Severity
from ibdoctor.model.observations import Observation, hints, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.system import LoadedModules

NO_GPUDIRECT = "nccl.gpudirect-off"
_PEER_MEMORY = ("nvidia_peermem", "nv_peer_mem")
_LOCAL_PROTECTION = ("4", "0x4")
# Seen with a local protection error where ACS or the IOMMU stood between adapter and GPU.
_VENDOR_CODE_OF_BLOCKED_DMA = ("81", "0x51")


def gpudirect(job: Job) -> Iterator[Observation]:
    channels = [each for each in job.logged("nccl-channel") if each.value("network").lower().startswith("ib")]
    if job.first("gpudirect-used") or any(each.value("direct") for each in channels) or spans_nodes(job) is False:
        return
    disabled = job.first("gpudirect-disabled") if job.first("nccl-adapters") or not job.first("nccl-network") else None
    if seen := disabled or (channels[0] if channels and job.slowness and not job.failure else None):
        reasons = {"distance": "The adapter is too far from the GPU.", "no module": "No peer-memory module is loaded."}
        detail = reasons.get(seen.value("reason"), "No connection between nodes uses GPUDirect RDMA.")
        # It makes a job slower, and never makes one fail.
        severity = Severity.INFO if job.failure and not job.slowness else None
        stance = hints if not job.trouble else shows if disabled else suggests
        yield stance(NO_GPUDIRECT, EVERYWHERE, detail, seen.quote, severity=severity)


def peer_memory_module(job: Job) -> Iterator[Observation]:
    """DMA-BUF needs no module, so its absence counts only when a registration fails."""
    failure = job.first("registration-failed")
    if failure and (buffer := job.first("gpu-buffer")):
        detail = "The buffer that cannot be registered is in GPU memory."
        yield suggests(NO_GPUDIRECT, failure.host.subject(), detail, failure.quote, buffer.quote)
    for host, loaded in job.cluster.all(LoadedModules):
        would_show = loaded.searched is not None and (not loaded.searched or loaded.searched in "nvidia_peermem")
        if failure and would_show and "nvidia" in loaded.modules and loaded.modules.keys().isdisjoint(_PEER_MEMORY):
            detail = "The GPU driver is loaded, and neither nvidia_peermem nor nv_peer_mem is."
            yield suggests(NO_GPUDIRECT, host.subject(), detail, loaded.quote, failure.quote)


def blocked_dma(job: Job) -> Iterator[Observation]:
    for each in job.logged("work-error"):
        if (each.value("status") or each.value("syndrome")) in _LOCAL_PROTECTION and "nccl" in each.quote.text.lower():
            stance = suggests if each.value("vendor") in _VENDOR_CODE_OF_BLOCKED_DMA else hints
            detail = "The adapter could not reach memory that NCCL had registered, as when DMA to a GPU is blocked."
            yield stance("pci.acs-or-iommu", each.host.subject(), detail, each.quote)


CHECKS = of_the_job(gpudirect, peer_memory_module, blocked_dma)
