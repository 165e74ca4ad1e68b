"""saquery: multicast groups (-g, MCMR) and subnet managers (SMIR)."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.rates import MTU_BY_CODE, RATE_BY_CODE
from ibdoctor.model.subnet import GroupListing, ManagerState, MulticastGroup, SubnetManager
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields, stanzas

_GROUP = re.compile(r"MGID\.{2,}(\S+)", re.IGNORECASE)
_MANAGER = re.compile(r"SMInfoRecord dump", re.IGNORECASE)
_WITHOUT_SELECTOR = 0x3F


def read(block: Block) -> Iterator[Value]:
    yield from _groups(block)
    yield from _managers(block)


def _groups(block: Block) -> Iterator[GroupListing]:
    groups = []
    for header, line, body in stanzas(block.lines, _GROUP):
        if (mgid := values.gid(header[1])) is not None:
            fields = Fields(body)
            mtu = fields.get(lambda text: MTU_BY_CODE.get(_code(text)), "mtu")
            rate = fields.get(lambda text: RATE_BY_CODE.get(_code(text)), "rate")
            groups.append(MulticastGroup(Fact(mgid, line), mtu, rate))
    asked_for_all = block.ran("saquery") and "-g" in block.words
    failed = bool(block.status) or any(re.search("fail|error|ibwarn|not found", line.body) for line in block.lines[:3])
    quote = block.command_line if asked_for_all else groups[0].mgid.quote if groups else None
    if quote and (groups or not failed):
        yield GroupListing(quote, tuple(groups), complete=asked_for_all and not block.is_filtered)


def _code(text: str) -> int:
    return (values.integer(text) or 0) & _WITHOUT_SELECTOR


def _managers(block: Block) -> Iterator[SubnetManager]:
    listing = None
    for _, line, body in stanzas(block.lines, _MANAGER):
        listing = listing or line
        fields = Fields(body)
        guid, lid = fields.get(values.guid, "guid"), fields.get(values.integer, "lid")
        priority, state = fields.get(values.integer, "priority"), fields.get(values.integer, "smstate")
        if guid and lid and priority and state and state.value <= ManagerState.MASTER:
            yield SubnetManager(
                guid.value, lid.value, priority.value, Fact(ManagerState(state.value), state.quote), listing
            )
