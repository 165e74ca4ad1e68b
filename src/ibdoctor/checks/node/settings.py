"""Settings that the kernel refused, and LNet interfaces that are down."""

import re
from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, shows, suggests
from ibdoctor.model.system import LnetInterface, RefusedWrite

_REFUSALS = (
    (
        r"connected.{0,200}/mode",
        "Invalid argument",
        "ipoib.connected-mode-unavailable",
        "The driver refuses connected mode.",
    ),
    (
        r"rdma.{0,200}/portlist",
        "Protocol not supported",
        "nfs.rdma-unavailable",
        "The NFS server has no RDMA transport.",
    ),
    (r"_num_?vfs", "Cannot allocate memory", "pci.resources", "The system has no room for the virtual functions."),
    (r"/mlx4_port\d", "Invalid argument", "adapter.wrong-port-type", "The board cannot run the port in that protocol."),
)


@each_host
def refused_writes(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for write in host.all(RefusedWrite):
        for setting, error, finding, detail in _REFUSALS:
            if write.error.startswith(error) and re.search(setting, write.command):
                yield suggests(finding, host.subject(), detail, write.quote)


@each_host
def lnet_interfaces(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for interface in {each.nid: each for each in host.all(LnetInterface)}.values():
        if not interface.up.value:
            yield shows("lustre.lnet-down", host.subject(), f"LNet has {interface.nid} down.", interface.up)


CHECKS = (refused_writes, lnet_interfaces)
