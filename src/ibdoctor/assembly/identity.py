"""Decides which records are about the same host."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from ibdoctor.model.documents import Origin, Record, Standing
from ibdoctor.model.evidence import Value
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.subjects import UNNAMED
from ibdoctor.model.subnet import Interface

# The ports of an mlx4 card count up from its node GUID, so these low bits differ within a card.
_PORT_BITS = 2
_ANOTHER = re.compile(r"#|other |sister | neighbou?r| twin")


class HostRecords(Struct):
    name: str
    is_named: bool
    standing: Standing = Standing.UNKNOWN
    records: list[tuple[int, Record]] = field(default_factory=list)
    guids: dict[str, int] = field(default_factory=dict)
    """By the name of the adapter, port or interface."""

    def contradicts(self, guids: Iterable[tuple[str, int]]) -> bool:
        return any(self.guids.get(name, guid) != guid for name, guid in guids)

    def absorb(self, other: "HostRecords") -> None:
        self.records = sorted((*self.records, *other.records), key=lambda pair: pair[0])
        self.guids = other.guids | self.guids
        if self.standing is Standing.UNKNOWN:
            self.standing = other.standing


def group_by_host(records: list[Record]) -> list[HostRecords]:
    names = _canonical_names({record.origin for record in records})
    current: dict[str, HostRecords] = {}
    variants: dict[str, list[HostRecords]] = {}
    for position, record in enumerate(records):
        name = names[record.origin]
        guids = list(_guids(record.item))
        host = current.get(name)
        if host is None or (guids and host.contradicts(guids)):
            # The same device with another GUID is another machine, pasted without a word.
            known = variants.setdefault(name, [])
            host = next((each for each in known[-8:] if not each.contradicts(guids)), None)
            if host is None:
                label = f"{'node' if name == UNNAMED else name} #{len(known) + 1}" if known else name
                host = HostRecords(label, is_named=" " not in label)
                known.append(host)
            current[name] = host
        host.records.append((position, record))
        host.guids.update(guids)
        if record.origin.standing is not Standing.UNKNOWN:
            host.standing = record.origin.standing
    return _without_strays([host for known in variants.values() for host in known])


def _canonical_names(origins: set[Origin]) -> dict[Origin, str]:
    """node01 and node01.cluster are one host, unless another domain has a node01 too."""
    hosts = {origin.host for origin in origins}
    long_names: dict[str, list[str]] = {}
    for host in hosts:
        if "." in host and not host[0].isdigit():
            long_names.setdefault(host.partition(".")[0], []).append(host)
    short = {names[0]: name for name, names in long_names.items() if name in hosts and len(names) == 1}

    def name_of(origin: Origin) -> str:
        host = "" if origin.host.startswith("localhost") else short.get(origin.host, origin.host)
        return host or origin.label or UNNAMED

    return {origin: name_of(origin) for origin in origins}


def _guids(item: Value) -> Iterator[tuple[str, int]]:
    if isinstance(item, Adapter) and item.label and item.guid and item.guid.value:
        yield item.label, item.guid.value
    elif isinstance(item, Port) and item.device and item.guid and item.guid.value and not item.is_ethernet:
        yield f"{item.device}/{item.number}", item.guid.value
    elif isinstance(item, Interface) and item.port_guid and item.port_guid.value:
        yield item.name, item.port_guid.value


def _without_strays(hosts: list[HostRecords]) -> list[HostRecords]:
    """Text that names no host joins the one that shares its GUIDs, or the only one that it can be."""
    kept = [host for host in hosts if host.is_named]
    strays = sorted((host for host in hosts if not host.is_named), key=lambda host: host.name == UNNAMED)
    by_guid = {guid >> _PORT_BITS: host for host in kept for guid in host.guids.values()}
    for stray in strays:
        near = (by_guid.get(guid >> _PORT_BITS) for guid in stray.guids.values())
        owners = [host for host in near if host and not host.contradicts(stray.guids.items())][:1]
        if not owners and stray.name == UNNAMED:
            others = (host for host in kept if host.standing is not Standing.WORKING and not _ANOTHER.search(host.name))
            owners = [host for host in others if not host.contradicts(stray.guids.items())]
        if len(owners) == 1:
            owners[0].absorb(stray)
        else:
            kept.append(stray)
            by_guid.update((guid >> _PORT_BITS, stray) for guid in stray.guids.values())
    return sorted(kept, key=lambda host: host.records[0][0])
