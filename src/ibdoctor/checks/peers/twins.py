"""A node with no peers can still compare its own adapters, where it has several of one board."""

from collections import Counter
from collections.abc import Iterator

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import value_of
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, shows, suggests

_FEWEST_TWINS = 3


def odd_adapters(cluster: Cluster) -> Iterator[Observation]:
    """Peers know better: they show whether the same slot is like that on every node."""
    for host in cluster.hosts if len(cluster.hosts) == 1 else ():
        by_board: dict[str, list[Adapter]] = {}
        for adapter in host.adapters:
            if adapter.board_id:
                by_board.setdefault(adapter.board_id.value, []).append(adapter)
        for adapters in by_board.values():
            yield from _other_firmware(host, adapters, cluster)
            yield from _slow_port(host, adapters)


def _other_firmware(host: Host, adapters: list[Adapter], cluster: Cluster) -> Iterator[Observation]:
    """Working nodes have this after a repair, so it is a suspect only where something is wrong."""
    stance, severity = (hints, Severity.WARNING) if cluster.doubt else (shows, Severity.INFO)
    versions = [(adapter, adapter.firmware) for adapter in adapters if adapter.firmware]
    counts = Counter(firmware.value for _, firmware in versions)
    usual = max((firmware for _, firmware in versions), key=lambda each: (counts[each.value], each.value), default=None)
    for adapter, firmware in versions:
        if usual and firmware.value != usual.value:
            detail = f"Its firmware is {firmware.value}; the same board in this node also runs {usual.value}."
            subject = host.subject(adapter)
            yield stance("adapter.firmware-mismatch", subject, detail, firmware, usual, severity=severity)


def _slow_port(host: Host, adapters: list[Adapter]) -> Iterator[Observation]:
    """Only a lone one, and under the same subnet manager: several may serve a slower fabric."""
    by_manager: dict[int | None, list[tuple[float, Adapter, Port]]] = {}
    for adapter in adapters:
        for port in adapter.ports:
            if port.is_active and not port.is_ethernet and port.rate:
                by_manager.setdefault(value_of(port.sm_lid), []).append((port.rate.value, adapter, port))
    for ports in by_manager.values():
        (rate, adapter, port), *twins = sorted(ports, key=lambda each: each[0])
        if len(twins) >= _FEWEST_TWINS and rate < twins[0][0] == twins[-1][0]:
            usual, _, twin = twins[0]
            detail = f"It runs at {rate:g} Gb/s, and the node's {len(twins)} other ports of this board at {usual:g}."
            is_narrow = port.speed and value_of(twin.speed) is port.speed.value
            # A lower speed can be an older switch's.
            stance, finding = (suggests, "link.width-degraded") if is_narrow else (hints, "link.speed-degraded")
            yield stance(finding, host.subject(adapter, port), detail, port.rate, twin.rate)


CHECKS = (odd_adapters,)
