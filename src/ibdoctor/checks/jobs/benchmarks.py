"""Pasted perftest results, against the rate of the port that they ran on."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.jobs import Benchmark
from ibdoctor.model.observations import Observation, hints

# Where perftest prints MB/sec it has counted in units of 2**20 bytes.
_GIGABITS = {"Gb/sec": 1.0, "MB/sec": 8 * 2**20 / 1e9, "MiB/sec": 8 * 2**20 / 1e9}
_SMALLEST_THAT_FILLS_A_LINK = 65536
# QDR spends a fifth of its rate on coding, and the slots of its day cost some more.
_LEAST_SHARE_OF_THE_RATE = 0.6


@each_host
def below_the_port_rate(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for table in host.all(Benchmark):
        rows = [row for row in table.rows if row.message_bytes >= _SMALLEST_THAT_FILLS_A_LINK]
        ports = [(a, p) for a, p in host.ports() if p.is_active and table.device in ("", a.name)]
        if table.unit not in _GIGABITS or not rows or len(ports) != 1:
            continue
        (adapter, port), best = ports[0], max(rows, key=lambda row: row.average)
        measured = best.average * _GIGABITS[table.unit]
        if port.rate and measured < _LEAST_SHARE_OF_THE_RATE * port.rate.value:
            detail = (
                f"perftest reached {measured:.0f} Gb/s on a port of {port.rate.value:g}. "
                "A narrow PCIe link at either end is the usual limit."
            )
            yield hints("pci.link-degraded", host.subject(adapter), detail, best.quote, port.rate)


CHECKS = (below_the_port_rate,)
