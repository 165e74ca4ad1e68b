"""A probe's sections. The header is ibdoctor's own word on who took part; the body is the node's."""

import re
from collections.abc import Iterator
from ipaddress import IPv4Interface

from ibdoctor.model.evidence import Fact, Gap, Value
from ibdoctor.model.probes import Address, Answers, Survey
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.probes.trials import last_words, read_trial

_ADDRESS = re.compile(r"address (\S+) ([\d./]{7,18}) mtu (\d{1,6}) type (\d{1,5})")
_ARPHRD_INFINIBAND = "32"


def read(block: Block) -> Iterator[Value]:
    kind, *words = block.command.split()[1:] or [""]
    fields = {name: value for name, _, value in (word.partition("=") for word in words)}
    if kind == "survey":
        yield _survey(block)
    elif kind == "names":
        rows = ((line, line.body.split()) for line in block.lines)
        found = {row[1]: Fact(row[2], line) for line, row in rows if len(row) == 3 and row[0] == "lookup"}
        yield Answers({name: fact if fact.value != "none" else Fact("", fact.quote) for name, fact in found.items()})
    elif kind == "trial":
        yield from read_trial(block, fields)


def _survey(block: Block) -> Survey | Gap:
    said: dict[str, list[str]] = {}
    for line in block.lines:
        key, _, value = line.body.partition(" ")
        said.setdefault(key, []).append(value)
    if "hostname" not in said:
        return Gap(
            "every test", last_words(block).replace(block.origin.host, "NODE"), (block.origin.host,), requested=True
        )
    hostname = re.sub(r"[^\w.-]", "", said["hostname"][-1])
    return Survey(hostname, tuple(_addresses(block)), frozenset(said.get("program", ())), tuple(said.get("user", ())))


def _addresses(block: Block) -> Iterator[Address]:
    for line in block.lines:
        if found := _ADDRESS.fullmatch(line.body):
            try:
                address = IPv4Interface(found[2])
            except ValueError:
                continue
            yield Address(line, found[1], address, int(found[3]), found[4] == _ARPHRD_INFINIBAND)
