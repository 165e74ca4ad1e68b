"""perfquery, basic or extended."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import CounterSample, Port
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.node.targets import queried_port, query_answers

_HEADER = re.compile(r"(?:# )?Port[\w ]{0,30} counters: ", re.IGNORECASE)
_COUNTER = re.compile(r"((?:Port|Link|Symbol|Local|Excessive|VL15|QP1|Rcv|Xmt|Exc)\w*+):\.++\s*+(\d{1,20})$")
_OLD_NAMES = {
    "SymbolErrors": "SymbolErrorCounter",
    "LinkRecovers": "LinkErrorRecoveryCounter",
    "LinkDowned": "LinkDownedCounter",
    "RcvErrors": "PortRcvErrors",
    "XmtDiscards": "PortXmitDiscards",
    "LinkIntegrityErrors": "LocalLinkIntegrityErrors",
    "ExcBufOverrunErrors": "ExcessiveBufferOverrunErrors",
}


def read(block: Block) -> Iterator[Port]:
    for header, lines in query_answers(block, _HEADER):
        counts: dict[str, Fact[int]] = {}
        for line in lines:
            if (counter := _COUNTER.match(line.body)) and counter[1] != "PortSelect":
                counts.setdefault(_OLD_NAMES.get(counter[1], counter[1]), Fact(int(counter[2]), line))
        if counts:
            wide = header is not None and "extended" in header.body.lower()
            yield replace(queried_port(header, block), samples=(CounterSample(counts, block.time, wide),))
