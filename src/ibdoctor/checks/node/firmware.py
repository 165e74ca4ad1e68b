"""An adapter's firmware version, and what the driver says of it."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.drivers import lacks_rdma_device
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, shows, suggests
from ibdoctor.model.statements import Complaint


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


CHECKS = (firmware_updates, firmware_behind_a_missing_device)
