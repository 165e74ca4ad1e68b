"""Redacts a finished diagnosis, so that every format of it is safe to post."""

from collections.abc import Callable, Mapping
from enum import Enum
from ipaddress import IPv4Interface
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.events import Signature
from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import NameLookup
from ibdoctor.redaction.finding_names import host_names, names_in_description, serial_numbers
from ibdoctor.redaction.names import Kind
from ibdoctor.redaction.redactor import Redactor

# The product's own words, which other code looks up.
_OUR_FIELDS = frozenset(("id", "explains", "tools", "title", "meaning"))
_GUIDS = range(1 << 40, 1 << 64)


def learn_cluster(redactor: Redactor, cluster: Cluster) -> None:
    """The readers know names and GUIDs that stand where no pattern would look."""
    for switch in cluster.fabric.switches:
        redactor.learn_names(names_in_description(switch.name, Kind.SWITCH))
    for link in cluster.fabric.links:
        for end in link.ends:
            redactor.learn_names(names_in_description(end.place.node))
    names = [host.name for host in cluster.hosts] + [lookup.name for _, lookup in cluster.all(NameLookup)]
    names += (name for gap in cluster.gaps for name in gap.hosts)
    redactor.learn_names(found for name in names if " " not in name for found in host_names(name))

    def learn(value: Any, field: str) -> Any:
        if isinstance(value, int) and "guid" in field and value in _GUIDS:
            redactor.addresses.guid(value)
        elif isinstance(value, str) and field == "serial":
            redactor.learn_names(serial_numbers(value))
        return value

    _rebuilt(replace(cluster, excerpts={}), learn)


def redact_diagnosis(diagnosis: Diagnosis, redactor: Redactor) -> Diagnosis:
    def learn(value: Any, _field: str) -> Any:
        if isinstance(value, str):
            redactor.learn(value)
        return value

    def redact(value: Any, _field: str) -> Any:
        if isinstance(value, str):
            return redactor.redact(value)
        if isinstance(value, IPv4Interface):
            return IPv4Interface((redactor.addresses.ipv4(int(value)), value.network.prefixlen))
        return redactor.addresses.guid(value, sure=False) if isinstance(value, int) and value in _GUIDS else value

    learn_cluster(redactor, diagnosis.cluster)
    _rebuilt(diagnosis, learn)
    redactor.settle()
    redacted: Diagnosis = _rebuilt(diagnosis, redact)
    return redacted


def _rebuilt(root: Any, change: Callable[[Any, str], Any]) -> Any:
    """A copy with `change` applied to each plain value and the name of its field. It knows no particular record."""
    copies: dict[int, Any] = {}

    def copy(value: Any, field: str) -> Any:
        if value is None or field in _OUR_FIELDS or isinstance(value, Enum | Signature | type):
            return value
        if isinstance(value, Struct):
            if id(value) not in copies:
                inherits = isinstance(value, Fact)
                fields = {
                    name: copy(getattr(value, name), field if inherits and name == "value" else name)
                    for name in value.__struct_fields__
                }
                copies[id(value)] = type(value)(**fields)
            return copies[id(value)]
        if isinstance(value, tuple | list | frozenset | set):
            return type(value)(copy(each, field) for each in value)
        if isinstance(value, Mapping):
            return {copy(key, field): copy(each, field) for key, each in value.items()}
        return change(value, field)

    return copy(root, "")
