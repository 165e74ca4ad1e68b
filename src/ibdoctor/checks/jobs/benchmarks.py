"""Pasted benchmark results, against what the port and the transport should give."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.jobs import Benchmark, MpiBenchmark
from ibdoctor.model.observations import Observation, hints, rules_out, suggests

# Where perftest prints MB/sec it has counted in units of 2**20 bytes.
_GIGABITS = {"Gb/sec": 1.0, "MB/sec": 8 * 2**20 / 1e9, "MiB/sec": 8 * 2**20 / 1e9}
_SMALLEST_THAT_FILLS_A_LINK = 65536
# QDR spends a fifth of its rate on coding, and the slots of its day cost some more.
_LEAST_SHARE_OF_THE_RATE = 0.6
_SHARE_OF_A_FULL_LINK = 0.88
_SMALL_MESSAGE = 64
_LATENCY_OF_TCP = 8
_GIGABIT_ETHERNET = range(105, 126)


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
        elif port.rate and measured > _SHARE_OF_A_FULL_LINK * port.rate.value:
            yield rules_out("pci.link-degraded", host.subject(adapter), f"perftest reached {measured:.0f} Gb/s")


def figures_of_tcp(cluster: Cluster) -> Iterator[Observation]:
    for host, table in cluster.all(MpiBenchmark):
        first, best = table.rows[0], max(table.rows, key=lambda row: row.average)
        if table.unit == "usec" and first.message_bytes <= _SMALL_MESSAGE and first.average > _LATENCY_OF_TCP:
            detail = (
                f"A small message takes {first.average:g} microseconds. InfiniBand takes 1 or 2, and TCP this long."
            )
            yield hints("mpi.tcp-fallback", host.subject(), detail, first.quote)
        fills_a_link = table.unit == "MB/sec" and table.rows[-1].message_bytes >= _SMALLEST_THAT_FILLS_A_LINK
        if fills_a_link and round(best.average) in _GIGABIT_ETHERNET:
            detail = f"The bandwidth levels off at {best.average:.0f} MB/s, which is gigabit Ethernet's."
            yield suggests("mpi.tcp-fallback", host.subject(), detail, best.quote)


CHECKS = (below_the_port_rate, figures_of_tcp)
