"""A port's lines without their header: grepped or cut from ibstat, ibstatus, ibv_devinfo, vstat or sysfs."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.hardware import PhysicalState, Port
from ibdoctor.model.rates import Speed
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.fields import Fields
from ibdoctor.readers.node.ibv_devinfo import coded_speed

_HEADER = re.compile(r"CA:? +\S+$|Port:? +\d{1,3}:?$|hca_id:|Infiniband device |Operational Info", re.IGNORECASE)
# mlxlink has the first two as well, with a blank before the colon.
_NAMED = re.compile(
    r"(?:port_(?=state|phys))?(state|phys(?:ical)?[ _]state|rate|(?:base|port|sm)[ _]lid|link[ _]layer|port guid"
    r"|active_(?:width|speed|mtu))[:=]\s*+(\S.*)",
    re.IGNORECASE,
)
_BARE = re.compile(
    r"(?P<state>[1-4]: (?:DOWN|INIT|ARMED|ACTIVE))$|(?P<phys_state>[1-7]: (?:LinkUp|Polling|Disabled|Sleep))$"
    r"|(?P<rate>[\d.]{1,6} Gb/sec \(\d{1,2}X.{0,7}\))$"
)
_ONLY_A_PORT_SAYS = re.compile(r"PORT_|[1-7]: |.{0,20}\(\d{1,2}X|\d{1,2}X \(")
_HIDES_WHAT_IS_UP = re.compile(r"grep.{0,100}(?:down|polling|disabled|-v)", re.IGNORECASE)
_SYNONYMS = {"physical_state": "phys_state", "base_lid": "port_lid"}


def read(block: Block) -> Iterator[Port]:
    if _HIDES_WHAT_IS_UP.search(block.command) or any(_HEADER.match(line.body) for line in block.lines):
        return
    groups: list[dict[str, Line]] = [{}]
    for line in block.lines:
        if field := _field(line.body, takes_bare=not block.ran("cat") or "*" in block.command):
            if field[0] in groups[-1]:
                groups.append({})
            groups[-1][field[0]] = Line(line.source, line.line, line.text, ": ".join(field))
    ports = [each for each in groups if _is_a_port(each, block)]
    for number, group in enumerate(ports, 1):
        yield _port(number if len(ports) > 1 else 0, Fields(group.values()))


def _field(body: str, *, takes_bare: bool) -> tuple[str, str] | None:
    if named := _NAMED.match(body):
        name = named[1].lower().replace(" ", "_")
        return _SYNONYMS.get(name, name), named[2]
    bare = _BARE.match(body) if takes_bare else None
    return (bare.lastgroup or "", bare[0]) if bare else None


def _is_a_port(group: dict[str, Line], block: Block) -> bool:
    """Many programs print 'State: Active'."""
    if any(_ONLY_A_PORT_SAYS.match(line.body.partition(": ")[2]) for line in group.values()):
        return True
    return "state" in group and (len(group) > 1 or block.ran("ibstat"))


def _port(number: int, fields: Fields) -> Port:
    state, physical = fields.get(values.port_state, "state"), fields.get(values.physical_state, "phys_state")
    speed = fields.get(values.speed, "rate") or fields.get(coded_speed, "active_speed")
    # A port without a link shows the lowest speed.
    if not state and not physical and speed and speed.value > Speed.SDR:
        physical = Fact(PhysicalState.LINK_UP, speed.quote)
    return Port(
        "",
        number,
        guid=fields.get(values.guid, "port_guid"),
        lid=fields.get(values.integer, "port_lid"),
        sm_lid=fields.get(values.integer, "sm_lid"),
        state=state,
        physical=physical,
        link_layer=fields.get(values.link_layer, "link_layer"),
        rate=fields.get(values.number, "rate"),
        speed=speed,
        lanes=fields.get(values.lanes, "rate", "active_width"),
        active_mtu=fields.get(values.integer, "active_mtu"),
    )
