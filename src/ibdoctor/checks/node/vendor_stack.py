"""The vendor's driver stack against the adapter, the kernel and the kernel's own modules."""

import re
from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.drivers import has_rdma_device, lacks_rdma_device
from ibdoctor.knowledge.hardware import Chip, adapter_chips, chip_named, chip_of
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Fact
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subjects import EVERYWHERE, Subject
from ibdoctor.model.system import Kernel, ModuleFile, SecureBoot, VendorStack

UNSUPPORTED = "driver.unsupported-adapter"
_VENDOR_FOLDER = re.compile(r"/(?:updates|extra|weak-updates)/")
_RDMA_MODULE = re.compile(r"mlx[45]_ib|ib_\w+|rdma_\w+|rpcrdma|nvmet?_rdma")


def dropped_adapters(cluster: Cluster) -> Iterator[Observation]:
    said = [Fact(each.value, each.quote) for each in cluster.all_said(Remark.VENDOR_STACK) if each.value]
    described = _described(cluster)
    for host in cluster.hosts:
        stack = host.latest(VendorStack)
        chips = [Fact(chip, each.part_id.quote) for each in host.adapters if each.part_id and (chip := chip_of(each))]
        if not has_rdma_device(host) and (chips or described):
            is_read = bool(stack and chips)
            yield from _against_releases(
                host.subject(), chips or described, [stack.release] if stack else said, is_read
            )
    if not cluster.hosts and cluster.said(*Complaint):
        yield from _against_releases(EVERYWHERE, described, said, is_read=False)


@each_host
def dropped_by_the_distribution(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """A kernel built without MLX4_CORE_GEN2 loads mlx4 and binds it to nothing older than ConnectX-3."""
    kernel, absent = host.latest(Kernel), lacks_rdma_device(host, cluster)
    for adapter in host.adapters if absent and kernel and re.search(r"\.el(?:8|9|\d\d)", kernel.release.value) else ():
        if kernel and (chip := chip_of(adapter)) and "ConnectX-2" in chip.name:
            detail = f"Kernels of EL8 and later are reported to leave the {chip.name} out of mlx4."
            yield hints(UNSUPPORTED, host.subject(), detail, adapter.part_id, kernel.release)


def _described(cluster: Cluster) -> list[Fact[Chip]]:
    named = ((chip_named(each.value, adapter_chips()), each.quote) for each in cluster.all_said(Remark.ADAPTER_MODEL))
    return [Fact(chip, quote) for chip, quote in named if chip]


def _against_releases(
    subject: Subject, chips: list[Fact[Chip]], releases: list[Fact[str]], is_read: bool
) -> Iterator[Observation]:
    """People name the release that worked beside the one that fails, so the newest counts."""
    release = max(releases, key=lambda each: _numbers(each.value), default=None)
    if release is None or not chips:
        return
    dropped = [each for each in chips if each.value.dropped_in and _numbers(release.value) >= each.value.dropped_in]
    if dropped:
        detail = f"MLNX_OFED {release.value} has no driver for {dropped[0].value.name}; 4.9 was the last to have one."
        stance = hints if len(dropped) < len(chips) else shows if is_read else suggests
        yield stance(UNSUPPORTED, subject, detail, release, dropped[0])
    else:
        yield rules_out(UNSUPPORTED, subject, f"release {release.value} still drives {chips[0].value.name}")


def _has_vendor_stack(host: Host, cluster: Cluster) -> bool:
    return bool(host.latest(VendorStack) or cluster.said(Remark.VENDOR_STACK) or host.events("stack-failed"))


def _numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,6}", release)[:2]))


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


@each_host
def firmware_updates(host: Host, cluster: Cluster) -> Iterator[Observation]:
    for adapter in host.adapters:
        if adapter.newer_firmware and adapter.firmware:
            detail = f"It runs {adapter.firmware.value}, and {adapter.newer_firmware.value} is available."
            yield shows("adapter.firmware-available", host.subject(adapter), detail, adapter.newer_firmware)
            if cluster.said(Complaint.LINK_DOWN, Complaint.NO_DEVICE):
                yield hints("adapter.firmware-outdated", host.subject(adapter), detail, adapter.newer_firmware)
        if adapter.firmware and adapter.firmware.value.startswith("65535."):
            detail = "Its firmware version reads as all ones: the adapter does not answer."
            yield shows("adapter.firmware-fault", host.subject(adapter), detail, adapter.firmware)


@each_host
def firmware_behind_a_missing_device(host: Host, cluster: Cluster) -> Iterator[Observation]:
    for event in host.events("old-firmware")[:1]:
        if absent := lacks_rdma_device(host, cluster):
            detail = "The driver loads and asks for newer firmware, and there is no RDMA device."
            yield suggests("adapter.firmware-outdated", host.subject(), detail, event.quote, absent)


@each_host
def refusing_tools(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """The firmware tools refuse adapters that are newer than they are, and have dropped the oldest."""
    for event in host.events("tool-refuses-adapter")[:1]:
        read = (Fact(chip, each.quote) for each in host.adapters if (chip := chip_of(each)))
        old = next((each for each in (*read, *_described(cluster)) if each.value.dropped_in), None)
        if old is None:
            yield suggests("tools.outdated", host.subject(), "The tool does not know this adapter.", event.quote)
            continue
        detail = f"The tool refuses the {old.value.name}, which its recent releases have dropped."
        fix = "Use mstflint 4.25 or older, or the MFT of MLNX_OFED 4.9."
        stance = hints if cluster.said(Complaint.LINK_DOWN, Complaint.SLOW) else suggests
        yield stance(UNSUPPORTED, host.subject(), detail, event.quote, old, fix=fix)


CHECKS = (
    dropped_adapters,
    dropped_by_the_distribution,
    rejected_modules,
    modules_on_disk,
    firmware_updates,
    firmware_behind_a_missing_device,
    refusing_tools,
)
