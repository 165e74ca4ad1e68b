"""Whether a firewall refuses what it has no rule for: iptables, nft, firewalld and ufw."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.jobs import Firewall
from ibdoctor.readers.blocks import Block

_CLOSED = re.compile(
    r"(?:-P |:|Chain )INPUT (?:\(policy )?DROP|-A INPUT -j (?:REJECT|DROP)"
    r"|type filter hook input .{0,60}policy drop|reject with icmpx? (?:type )?(?:admin|host)-prohibited"
)
_OPEN = re.compile(r"(?:-P |:|Chain )INPUT (?:\(policy )?ACCEPT|type filter hook input ")
_REFUSES_ALL = re.compile(r"(?:\d+\s+)?(?:REJECT|DROP)\s+(?:all|0)\s+--(?:\s+(?:anywhere|0\.0\.0\.0/0)){2}\s*(?:rej|$)")
_STATE = re.compile(r"(?:Active: |Status: )?(?:(running|active)|not running|inactive)(?: \(|$)")


def read(block: Block) -> Iterator[Firewall]:
    verdicts = list(_verdicts(block))
    if verdicts:
        yield Firewall(max(verdicts, key=lambda each: each.value))


def _verdicts(block: Block) -> Iterator[Fact[bool]]:
    is_service = block.ran("firewall-cmd", "ufw") or "firewalld" in block.command
    in_input_chain = False
    for line in block.lines:
        if line.body.startswith("Chain "):
            in_input_chain = line.body.startswith("Chain INPUT ")
        is_service = is_service or "firewalld.service" in line.body
        if _CLOSED.match(line.body) or (in_input_chain and _REFUSES_ALL.match(line.body)):
            yield Fact(True, line)
        elif _OPEN.match(line.body) and not block.is_filtered:
            yield Fact(False, line)
        elif is_service and (state := _STATE.match(line.body)):
            is_service = False
            yield Fact(bool(state[1]), line)
