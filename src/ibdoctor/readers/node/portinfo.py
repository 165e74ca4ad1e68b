"""smpquery portinfo and ibportstate."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import Port
from ibdoctor.model.rates import Speed
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.fields import Fields
from ibdoctor.readers.node.targets import queried_port, query_answers

_HEADER = re.compile(r"(?:# )?Port info: ", re.IGNORECASE)
_VENDOR_HEADER = "mlnx ext port info"
_SPEEDS = {
    2: Speed.SDR,
    5: Speed.DDR,
    10: Speed.QDR,
    14: Speed.FDR,
    25: Speed.EDR,
    53: Speed.HDR,
    106: Speed.NDR,
    212: Speed.XDR,
}


def read(block: Block) -> Iterator[Port]:
    for header, lines in query_answers(block, _HEADER):
        split = next((n for n, line in enumerate(lines) if _VENDOR_HEADER in line.body.lower()), len(lines))
        fields, vendor = Fields(lines[:split]), Fields(lines[split:])
        if fields.text("linkwidthactive", "physlinkstate"):
            yield _port(queried_port(header, block), fields, vendor)


def _port(target: Port, fields: Fields, vendor: Fields) -> Port:
    active = _all_speeds(fields, "active")
    speed = Fact(max(active.value), active.quote) if active else None
    fdr10 = vendor.get(values.integer, "linkspeedactive")
    return replace(
        target,
        lid=target.lid or fields.get(values.integer, "lid"),
        sm_lid=fields.get(values.integer, "smlid"),
        subnet_prefix=fields.get(values.guid, "gidprefix"),
        state=fields.get(values.port_state, "linkstate"),
        physical=fields.get(values.physical_state, "physlinkstate"),
        speed=Fact(Speed.FDR10, fdr10.quote) if fdr10 and fdr10.value & 1 else speed,
        lanes=fields.get(values.lanes, "linkwidthactive"),
        enabled_speeds=_all_speeds(fields, "enabled"),
        supported_speeds=_all_speeds(fields, "supported"),
        enabled_lanes=fields.get(_lanes, "linkwidthenabled"),
        supported_lanes=fields.get(_lanes, "linkwidthsupported"),
        active_mtu=fields.get(values.integer, "neighbormtu"),
        max_mtu=fields.get(values.integer, "mtucap"),
        capabilities=fields.get(values.integer, "capmask"),
    )


def _all_speeds(fields: Fields, which: str) -> Fact[frozenset[Speed]] | None:
    """Speeds are spread over three fields. The one with the highest is the line to quote."""
    names = (f"linkspeed{which}", f"linkspeedext{which}", f"linkspeedext{which}2")
    found = [fact for name in names if (fact := fields.get(_speeds, name))]
    return Fact(frozenset(speed for fact in found for speed in fact.value), found[-1].quote) if found else None


def _speeds(text: str) -> frozenset[Speed] | None:
    rates = map(int, re.findall(r"(?<![\d.])(\d{1,3})\.\d{1,5} Gbps", text))
    return frozenset(_SPEEDS[rate] for rate in rates if rate in _SPEEDS) or None


def _lanes(text: str) -> frozenset[int] | None:
    return frozenset(map(int, re.findall(r"\b(\d{1,2})X", text))) or None
