"""NFS over RDMA."""

import re
from collections.abc import Iterator

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Fact, Quote
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, allows, hints, rules_out, suggests
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.system import Distribution, Kernel, KernelTrace, NfsMount, VendorStack

UNSTABLE = "nfs.rdma-unstable-kernel"
_NFS_RDMA_FRAME = re.compile(r"svc_?rdma|rpcrdma|xprt_?rdma")
_EL_RELEASE = re.compile(r"release (\d+\.\d+)")
# EL7.0 shipped with the server disabled, and 7.2 (3.10.0-327) with it as a preview.
_POOR_RECORD = re.compile(r"2\.6\.|3\.\d\.|3\.10\.0-(?:123|229|327)\b|EL ?(?:[56]|7\.[012]\b)")


def unstable_kernel(cluster: Cluster) -> Iterator[Observation]:
    for host in cluster.hosts:
        frames = [
            frame for trace in host.all(KernelTrace) for frame in trace.frames if _NFS_RDMA_FRAME.search(frame.value)
        ]
        errors = host.events("nfs-rdma-error")
        release = _release(cluster, host) if frames or errors else None
        if release and _POOR_RECORD.match(release.value):
            detail = f"The NFS/RDMA code of {release.value} is failing, as it is known to under load."
            yield suggests(UNSTABLE, host.subject(), detail, *frames[:1], *(each.quote for each in errors[:1]), release)
    trouble = cluster.said(Complaint.CRASH, Complaint.HANG)
    if trouble and (in_use := _use(cluster)) and (release := _release(cluster, *cluster.hosts)):
        if _POOR_RECORD.match(release.value):
            detail = (
                f"NFS over RDMA runs on {release.value}, whose server code is reported to fail under load. "
                "It is the leading suspect, and nothing here proves it."
            )
            yield hints(UNSTABLE, EVERYWHERE, detail, in_use, release, trouble.quote)
        else:
            yield rules_out(UNSTABLE, EVERYWHERE, f"{release.value} has no such record")
    elif trouble and in_use:
        yield allows(UNSTABLE, EVERYWHERE, "NFS over RDMA is in use, on a kernel that the text does not name.", in_use)
    elif trouble:
        yield rules_out(UNSTABLE, EVERYWHERE, "nothing says that NFS over RDMA is in use")


def failed_mounts(cluster: Cluster) -> Iterator[Observation]:
    """mount.nfs never names RDMA, so the failure counts only where RDMA was asked for."""
    failures = list(cluster.events("mount-failed"))
    if not failures or not (asked := _use(cluster)):
        return
    for host, event in failures:
        detail = f"Mounting over RDMA fails: {event.values['reason']}."
        yield suggests("nfs.rdma-unavailable", host.subject(), detail, event.quote, asked)
        stack = host.latest(VendorStack) or cluster.said(Remark.VENDOR_STACK)
        if stack and "refused" not in event.values["reason"]:
            proof = stack.release if isinstance(stack, VendorStack) else stack.quote
            detail = "The kernel's rpcrdma does not load on the vendor's stack, which needs its own NFS/RDMA package."
            yield hints("driver.mixed-stacks", host.subject(), detail, event.quote, proof)


def _use(cluster: Cluster) -> Quote | None:
    mounted = (mount.quote for _, mount in cluster.all(NfsMount) if mount.over_rdma)
    logged = (event.quote for _, event in cluster.events("nfs-rdma", "nfs-rdma-error"))
    said = (statement.quote for statement in cluster.all_said(Remark.NFS_RDMA))
    return next(iter((*mounted, *logged, *said)), None)


def _release(cluster: Cluster, *hosts: Host) -> Fact[str] | None:
    read = (kernel.release for host in hosts if (kernel := host.latest(Kernel)))
    said = (Fact(each.value, each.quote) for each in cluster.all_said(Remark.KERNEL))
    implied = (Fact(f"EL {each.value}", each.quote) for each in cluster.all_said(Remark.DISTRIBUTION))
    names = (each.name for host in hosts if (each := host.latest(Distribution)))
    listed = (Fact(f"EL {match[1]}", name.quote) for name in names if (match := _EL_RELEASE.search(name.value)))
    return next(iter((*read, *said, *listed, *implied)), None)


CHECKS = (unstable_kernel, failed_mounts)
