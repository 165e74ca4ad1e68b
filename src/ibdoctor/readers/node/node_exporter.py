"""The InfiniBand metrics of Prometheus's node_exporter, from a scrape or a query."""

import re
from collections.abc import Iterator

from ibdoctor.model.documents import Origin, Record
from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import CounterSample, Port
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block

_SERIES = re.compile(r"node_infiniband_(\w++)\{([^}]{1,500}+)\}\s++(\d{1,20}(?:\.\d{1,20})?(?:e\+\d\d?)?)(?:\s|$)")
_LABEL = re.compile(r'(\w++)="([^"]*+)"')
_COUNTERS = {
    "symbol_error_total": "SymbolErrorCounter",
    "link_error_recovery_total": "LinkErrorRecoveryCounter",
    "link_downed_total": "LinkDownedCounter",
    "port_errors_received_total": "PortRcvErrors",
    "port_discards_transmitted_total": "PortXmitDiscards",
    "local_link_integrity_errors_total": "LocalLinkIntegrityErrors",
    "excessive_buffer_overrun_errors_total": "ExcessiveBufferOverrunErrors",
}


def read(block: Block) -> Iterator[Record]:
    """Only counters: the metrics do not say which ports are Ethernet, so a state could mislead."""
    readings: dict[tuple[str, str, int], dict[str, list[Fact[int]]]] = {}
    for line in block.lines:
        if (series := _SERIES.match(line.body)) and (name := _COUNTERS.get(series[1])):
            labels = dict(_LABEL.findall(series[2]))
            host, port = labels.get("instance", "").partition(":")[0], values.integer(labels.get("port", ""))
            counters = readings.setdefault((host, labels.get("device", ""), port or 0), {})
            counters.setdefault(name, []).append(Fact(int(float(series[3])), line))
    for (host, device, port), counters in readings.items():
        first, last = ({name: facts[end] for name, facts in counters.items()} for end in (0, -1))
        samples = (CounterSample(first),) if first == last else (CounterSample(first), CounterSample(last))
        yield Record(Origin(host) if host else block.origin, "node_exporter", Port(device, port, samples=samples))
