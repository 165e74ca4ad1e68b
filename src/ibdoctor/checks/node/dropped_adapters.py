"""Adapters that a driver stack, a kernel or a tool no longer supports."""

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
from ibdoctor.model.system import Kernel, VendorStack

UNSUPPORTED = "driver.unsupported-adapter"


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


def _numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,6}", release)[:2]))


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


CHECKS = (dropped_adapters, dropped_by_the_distribution, refusing_tools)
