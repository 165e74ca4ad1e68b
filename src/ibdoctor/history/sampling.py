"""Turns what was read of ports into readings, and accounts for the links that were not there."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from ibdoctor.history.rows import Row
from ibdoctor.model.documents import Record
from ibdoctor.model.evidence import Gap, value_of
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.history import (
    COUNTERS,
    UNKNOWN_COUNTS,
    WAITS,
    Counts,
    LinkReading,
    Presence,
    Sample,
    Scope,
    WatchedLink,
)
from ibdoctor.model.subjects import UNNAMED, Place

# What a counter reads as while its adapter is off the bus.
_ALL_ONES = (2**32 - 1, 2**64 - 1)
_BOOT_ID_DIGITS = 12


def node_sample(
    records: Iterable[Record], time: float, boot: str, devices: Collection[str], tails: Mapping[str, Row]
) -> Sample:
    """`devices` are all that sysfs lists, read or not. `tails` are the last rows of the history."""
    records, boot = list(records), boot[-_BOOT_ID_DIGITS:]
    known = [row.link for row in tails.values() if len(row.link.places) == 1 and is_current(row)]
    gaps = [record.item for record in records if isinstance(record.item, Gap)]
    readings = {link: _reading(port, time, boot) for link, port in _ports(records, known)}
    keys = {link.key for link in readings}
    seen = {link.guids for link in readings} - {(0,)}
    for link in (each for each in known if each.key not in keys):
        device = link.places[0].device
        if any(gap.requested and (gap.what == device or gap.what not in devices) for gap in gaps):
            presence = Presence.SILENT
        else:
            is_replaced = device in devices or link.guids in seen
            presence = Presence.REPLACED if is_replaced else Presence.GONE
        readings[link] = absence(link, time, presence, boot)
    if not readings and not any(gap.requested for gap in gaps):
        gaps.append(Gap("this node's links", "sysfs lists no InfiniBand port", requested=True))
    return Sample(time, Scope.NODE, list(readings.items()), tuple(gaps))


def is_current(row: Row) -> bool:
    return row.reading.presence is not Presence.REPLACED


def absence(link: WatchedLink, time: float, presence: Presence, boot: str = "") -> LinkReading:
    ends = len(link.places)
    return LinkReading(time, presence, counts=(UNKNOWN_COUNTS,) * ends, wide=(False,) * ends, boot=boot)


def _ports(records: list[Record], known: list[WatchedLink]) -> Iterator[tuple[WatchedLink, Port]]:
    adapters = (record.item for record in records if isinstance(record.item, Adapter))
    # A GUID that fails to read is not a new adapter.
    guids = {link.places[0].device: link.guids[0] for link in known}
    guids |= {adapter.name: adapter.guid.value for adapter in adapters if adapter.guid}
    for record in records:
        if isinstance(port := record.item, Port) and not port.is_ethernet:
            guid, place = guids.get(port.device, 0), Place(record.origin.host or UNNAMED, port.device, port.number)
            yield WatchedLink(f"{guid:x} {port.device}/{port.number}", (place,), (guid,)), port


def _reading(port: Port, time: float, boot: str) -> LinkReading:
    return LinkReading(
        time,
        Presence.SEEN if port.state else Presence.SILENT,
        value_of(port.state),
        value_of(port.physical),
        value_of(port.speed),
        value_of(port.lanes),
        (_counts(port),),
        (False,),
        value_of(port.sm_lid) or 0,
        boot,
    )


def _counts(port: Port) -> Counts:
    counts = port.samples[-1].counts if port.samples else {}
    values = (value_of(counts.get(name)) for name in COUNTERS)
    return tuple(None if index < WAITS and value in _ALL_ONES else value for index, value in enumerate(values))
