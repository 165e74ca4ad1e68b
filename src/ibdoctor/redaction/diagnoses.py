"""Redacts a finished diagnosis, so that every format of it is safe to post."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum
from functools import cache
from ipaddress import IPv4Interface
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.events import Signature
from ibdoctor.model.evidence import Excerpt, Quote, value_of
from ibdoctor.model.system import NameLookup
from ibdoctor.redaction.finding_names import Found, host_names, names_in_description, serial_numbers
from ibdoctor.redaction.names import Kind
from ibdoctor.redaction.redactor import Redactor

# The product's own words, which other code looks up.
_OUR_FIELDS = frozenset(("id", "explains", "tools", "title", "meaning", "tests"))
_GUIDS = range(1 << 40, 1 << 64)
_LINES_AROUND = 3
_QUOTES_IN_CONTEXT = 40
_UNCITED = Quote("", 0, "")
_HEX_DIGITS = str.maketrans("", "", "0123456789abcdef")


def learn_cluster(redactor: Redactor, cluster: Cluster) -> None:
    """The readers know names and GUIDs that stand where no pattern would look."""
    redactor.learn_names(_names(cluster))
    guids = [guid for node in cluster.fabric.nodes() for guid in (node.guid, node.port_guid)]
    for host in cluster.hosts:
        guids += (value_of(adapter.guid) or 0 for adapter in host.adapters)
        guids += (value_of(port.guid) or 0 for _, port in host.ports())
    for guid in guids:
        redactor.addresses.guid(guid)


def redact_diagnosis(diagnosis: Diagnosis, redactor: Redactor) -> Diagnosis:
    """Of the input's lines, only the evidence and its neighbours are kept."""
    cluster = diagnosis.cluster
    learn_cluster(redactor, cluster)
    redactor.learn("\n".join(_one_line_of_each_shape(cluster)))
    cited = {(quote.source, quote.line) for finding in diagnosis.findings for quote in finding.evidence}
    diagnosis = replace(diagnosis, cluster=replace(cluster, excerpts=_surroundings(diagnosis)))
    texts: set[str] = set()

    def note(value: object) -> object:
        if isinstance(value, str):
            texts.add(value)
        return value

    _rebuilt(diagnosis, cited, note)
    redactor.learn("\n".join(texts))
    redactor.settle()
    folder = _common_folder(source for source, _ in cited)
    aliases = {text: redactor.redact(text.replace(folder, "")) for text in texts}

    def alias(value: object) -> object:
        if isinstance(value, str):
            return aliases[value]
        if isinstance(value, IPv4Interface):
            return IPv4Interface((redactor.addresses.ipv4(int(value)), value.network.prefixlen))
        return redactor.addresses.guid(value, sure=False) if isinstance(value, int) and value in _GUIDS else value

    redacted: Diagnosis = _rebuilt(diagnosis, cited, alias)
    return redacted


def _common_folder(sources: Iterable[str]) -> str:
    """Where the input lies says nothing of the fault, and may name a project."""
    folders = [os.path.dirname(source) for source in sources if source.startswith("/")]
    common = os.path.commonpath(folders).rstrip("/") if folders else ""
    return common and f"{common}/"


def _names(cluster: Cluster) -> Found:
    for node in cluster.fabric.nodes():
        for text in {node.description, node.name}:
            yield from names_in_description(text, Kind.SWITCH if node.is_switch else Kind.HOST)
    names = [host.name for host in cluster.hosts] + [lookup.name for _, lookup in cluster.all(NameLookup)]
    names += (name for gap in cluster.gaps for name in gap.hosts)
    yield from (found for name in names if " " not in name for found in host_names(name))
    cables = (port.cable for host in cluster.hosts for _, port in host.ports())
    yield from (found for cable in cables if cable and cable.serial for found in serial_numbers(cable.serial.value))


def _one_line_of_each_shape(cluster: Cluster) -> Iterator[str]:
    """A line that is not shown can still give away a name in one that is. Its repeats with other numbers cannot."""
    lines = (line for excerpts in cluster.excerpts.values() for each in excerpts for line in each.text.split("\n"))
    yield from {line.translate(_HEX_DIGITS): line for line in dict.fromkeys(lines)}.values()


def _surroundings(diagnosis: Diagnosis) -> dict[str, list[Excerpt]]:
    wanted = (quote for finding in diagnosis.findings for quote in finding.evidence[:_QUOTES_IN_CONTEXT])
    lines = {(q.source, q.line): q.text for quote in wanted for q in diagnosis.cluster.context(quote, _LINES_AROUND)}
    excerpts: dict[str, list[Excerpt]] = {}
    for (source, number), text in sorted(lines.items()):
        runs = excerpts.setdefault(source, [])
        if (source, number - 1) in lines:
            runs[-1] = replace(runs[-1], text=f"{runs[-1].text}\n{text}")
        else:
            runs.append(Excerpt(source, number, text))
    return excerpts


def _rebuilt(root: Any, cited: set[tuple[str, int]], change: Callable[[object], object]) -> Any:
    """A copy with `change` applied to each plain value. It knows no particular record, so it misses no new one."""
    copies: dict[int, Any] = {}

    def copy(value: Any) -> Any:
        kind: type = type(value)
        return copier_of(kind)(value)

    def copy_struct(value: Struct) -> Struct:
        if id(value) not in copies:
            fields = (name for name in value.__struct_fields__ if name not in _OUR_FIELDS)
            copies[id(value)] = replace(value, **{name: copy(getattr(value, name)) for name in fields})
        result: Struct = copies[id(value)]
        return result

    copiers: dict[Any, Callable[[Any], Any]] = {
        Enum | Signature | type | None: lambda value: value,
        Quote: lambda quote: copy_struct(quote) if (quote.source, quote.line) in cited else _UNCITED,
        Struct: copy_struct,
        tuple | list | frozenset | set: lambda items: type(items)(map(copy, items)),
        Mapping: lambda table: {copy(key): copy(value) for key, value in table.items()},
    }

    @cache
    def copier_of(kind: type) -> Callable[[Any], Any]:
        return next((copier for kinds, copier in copiers.items() if issubclass(kind, kinds)), change)

    return copy(root)
