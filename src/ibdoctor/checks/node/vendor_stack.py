"""The vendor's modules against the kernel and the kernel's own modules."""

import re
from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.drivers import lacks_rdma_device
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, rules_out, suggests
from ibdoctor.model.statements import Remark
from ibdoctor.model.system import Kernel, ModuleFile, SecureBoot, VendorStack

_VENDOR_FOLDER = re.compile(r"/(?:updates|extra|weak-updates)/")
_RDMA_MODULE = re.compile(r"mlx[45]_ib|ib_\w+|rdma_\w+|rpcrdma|nvmet?_rdma")


def _has_vendor_stack(host: Host, cluster: Cluster) -> bool:
    return bool(host.latest(VendorStack) or cluster.said(Remark.VENDOR_STACK) or host.events("stack-failed"))


@each_host
def rejected_modules(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """The kernel does not say which module it refused, so the driver must be seen to be absent too."""
    loading = host.events("stack-failed")
    absent = loading[0].quote if loading else lacks_rdma_device(host, cluster)
    boot, said = host.latest(SecureBoot), cluster.said(Remark.SECURE_BOOT)
    if boot and not boot.enabled.value:
        yield rules_out("driver.unsigned", host.subject(), "Secure Boot is off")
    elif absent and (rejections := host.events("key-rejected")):
        detail = "The kernel refused a module for its signature, and the driver is not there."
        yield suggests("driver.unsigned", host.subject(), detail, rejections[0].quote, absent)
    elif (
        absent and _has_vendor_stack(host, cluster) and (enabled := boot.enabled.quote if boot else said and said.quote)
    ):
        detail = "Secure Boot is on, and lets the vendor's modules load only once their key is enrolled."
        yield (suggests if loading else hints)("driver.unsigned", host.subject(), detail, enabled, absent)


@each_host
def modules_on_disk(host: Host, cluster: Cluster) -> Iterator[Observation]:
    files = [each for each in host.all(ModuleFile) if _RDMA_MODULE.fullmatch(each.name)]
    vendor = [each for each in files if _VENDOR_FOLDER.search(each.path.value)]
    inbox = [each for each in files if "/kernel/" in each.path.value and each.name not in {v.name for v in vendor}]
    if vendor and inbox:
        detail = f"{vendor[0].name} is the vendor's build and {inbox[0].name} is the kernel's own."
        yield suggests("driver.mixed-stacks", host.subject(), detail, vendor[0].path, inbox[0].path)
    kernel, absent = host.latest(Kernel), lacks_rdma_device(host, cluster)
    # weak-updates holds modules of other kernels by design, so a difference counts only if the device is absent.
    for module in vendor if kernel and absent else ():
        if kernel and module.built_for and module.built_for.value != kernel.release.value:
            detail = f"{module.name} was built for {module.built_for.value}, and {kernel.release.value} runs."
            yield suggests("driver.kernel-mismatch", host.subject(), detail, module.built_for, kernel.release)
    updated = cluster.said(Remark.KERNEL_UPDATED)
    if updated and absent and _has_vendor_stack(host, cluster):
        detail = "The device went with a kernel update, and the vendor's modules are built for one kernel."
        yield suggests("driver.kernel-mismatch", host.subject(), detail, updated.quote, absent)


CHECKS = (rejected_modules, modules_on_disk)
