"""Connected mode that is configured and not to be had."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.checks.node.ports import ports_of
from ibdoctor.knowledge.hardware import adapter_chips, chip_named
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import value_of
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, suggests
from ibdoctor.model.statements import Remark
from ibdoctor.model.subnet import Interface

_LARGEST_DATAGRAM = 4092


@each_host
def connected_mode(host: Host, cluster: Cluster) -> Iterator[Observation]:
    datagram = next((each.mode for each in host.interfaces if value_of(each.mode) == "datagram"), None)
    small = next((each.mtu for each in host.interfaces if each.mtu and not is_connected(each)), None)
    is_mlx5 = any(
        each.adapter.name.startswith("mlx5") or (each.chip and each.chip.driver == "mlx5") for each in ports_of(host)
    )
    for event in host.events("connected-mode-wanted")[:1]:
        if datagram or (small and is_mlx5):
            detail = "Connected mode is configured, and the interface runs in datagram mode."
            yield (suggests if datagram else hints)(
                "ipoib.connected-mode-unavailable", host.subject(), detail, event.quote, datagram or small
            )
        elif cluster.doubt and not host.interfaces and (is_mlx5 or _is_said_to_be_mlx5(cluster)):
            detail = "Connected mode is configured, and this generation of adapters lacks it by default."
            yield hints("ipoib.connected-mode-unavailable", host.subject(), detail, event.quote)


def _is_said_to_be_mlx5(cluster: Cluster) -> bool:
    chips = (chip_named(each.value, adapter_chips()) for each in cluster.all_said(Remark.ADAPTER_MODEL))
    return any(chip and chip.driver == "mlx5" for chip in chips)


def is_connected(interface: Interface) -> bool:
    return interface.mode.value == "connected" if interface.mode else (value_of(interface.mtu) or 0) > _LARGEST_DATAGRAM


CHECKS = (connected_mode,)
