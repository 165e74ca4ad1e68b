"""Single settings and readings that speak for themselves."""

import re
from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, shows, suggests
from ibdoctor.model.system import AdapterTemperature, LnetInterface, ModuleParameter, RefusedWrite

_PAGE_BYTES = 4096
_SMALL_TABLE = 64 << 30
_TOO_HOT = 105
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


@each_host
def small_translation_table(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """It should cover twice the memory, which the text seldom gives."""
    parameters = {each.name: each.value for each in host.all(ModuleParameter)}
    segments, entries = parameters.get("log_num_mtt"), parameters.get("log_mtts_per_seg")
    # With 0 the driver sizes the table by the memory.
    if not (segments and entries and segments.value and cluster.doubt):
        return
    if (size := _PAGE_BYTES << segments.value + entries.value) <= _SMALL_TABLE:
        refusal = cluster.first_logged("no-memory", "registration-failed")
        detail = f"mlx4's parameters let it register {size / 2**30:g} GiB."
        yield (suggests if refusal else hints)("verbs.mtt-limit", host.subject(), detail, segments, entries, refusal)


@each_host
def temperature(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for reading in host.all(AdapterTemperature):
        if reading.celsius.value >= _TOO_HOT:
            detail = f"The adapter's chip is at {reading.celsius.value} C."
            yield suggests("adapter.overheated", host.subject(), detail, reading.celsius)


CHECKS = (refused_writes, lnet_interfaces, small_translation_table, temperature)
