"""/etc/hosts."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.jobs import HostsFile
from ibdoctor.readers.blocks import Block

_ENTRY = re.compile(r"(\d{1,3}(?:\.\d{1,3}){3})((?:\s++[A-Za-z][\w.-]*+)++)\s*+(?:#|$)")


def read(block: Block) -> Iterator[HostsFile]:
    if block.ran("getent"):
        return
    addresses: dict[str, Fact[str]] = {}
    for line in block.lines:
        if entry := _ENTRY.match(line.body):
            address = Fact(entry[1], line)
            for name in entry[2].lower().split():
                addresses.setdefault(name, address)
    if addresses and ("localhost" in addresses or "/etc/hosts" in block.command):
        yield HostsFile(block.command_line or next(iter(addresses.values())).quote, addresses)
