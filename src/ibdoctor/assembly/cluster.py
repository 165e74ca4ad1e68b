"""Builds the Cluster."""

import re
from collections.abc import Collection, Iterable, Sequence

from ibdoctor.assembly.adapters import join_adapters, join_interfaces
from ibdoctor.assembly.identity import HostRecords, group_by_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.documents import Record, Standing
from ibdoctor.model.evidence import Excerpt, Gap, Value
from ibdoctor.model.fabric import Fabric
from ibdoctor.model.hardware import Adapter, Port
from ibdoctor.model.host import Host
from ibdoctor.model.site import Site
from ibdoctor.model.statements import Remark, Statement
from ibdoctor.model.subnet import Interface
from ibdoctor.model.surveys import FABRIC_RECORDS

_STANDINGS = {Remark.WORKING_HOST: Standing.WORKING, Remark.FAILING_HOST: Standing.FAILING}


def assemble(records: Iterable[Record], site: Site, failing: Collection[str] = ()) -> Cluster:
    """With `failing`, every other named host counts as working."""
    statements: list[Statement] = []
    gaps: list[Gap] = []
    excerpts: dict[str, list[Excerpt]] = {}
    of_fabric: list[Value] = []
    of_hosts: list[Record] = []
    tools: dict[str, None] = {}
    for record in records:
        item = record.item
        if isinstance(item, Statement):
            statements.append(item)
        elif isinstance(item, Gap):
            gaps.append(item)
        elif isinstance(item, Excerpt):
            excerpts.setdefault(item.source, []).append(item)
        else:
            tools[record.tool] = None
            if isinstance(item, FABRIC_RECORDS):
                of_fabric.append(item)
            else:
                of_hosts.append(record)
    said = _standings_in(statements)
    named = set(failing)
    hosts = tuple(_host(group, _standing(group, said, named)) for group in group_by_host(of_hosts))
    if unknown := named.difference((host.name for host in hosts), *(gap.hosts for gap in gaps)):
        gaps.append(Gap("the failure", "nothing was read about that name", tuple(sorted(unknown)), requested=True))
    fabric = Fabric()
    if of_fabric:
        from ibdoctor.assembly.fabric.hosts import with_the_fabrics_facts
        from ibdoctor.assembly.fabric.joining import join_fabric

        fabric, unusable = join_fabric(of_fabric, hosts)
        gaps += unusable
        hosts = tuple(with_the_fabrics_facts(host, fabric) for host in hosts)
    return Cluster(hosts, fabric, tuple(statements), tuple(tools), tuple(gaps), excerpts, site)


def _host(group: HostRecords, standing: Standing) -> Host:
    hardware: list[Adapter | Port] = []
    interfaces: list[Interface] = []
    items: dict[type[Value], list[Value]] = {}
    for _, record in group.records:
        item = record.item
        if isinstance(item, Adapter | Port):
            hardware.append(item)
        elif isinstance(item, Interface):
            interfaces.append(item)
        else:
            items.setdefault(type(item), []).append(item)
    adapters = join_adapters(hardware)
    tools = tuple(dict.fromkeys(record.tool for _, record in group.records))
    return Host(group.name, standing, tools, adapters, join_interfaces(interfaces, adapters), items)


def _standings_in(statements: Sequence[Statement]) -> dict[str, Standing]:
    return {_letters(each.value): _STANDINGS[each.kind] for each in statements if each.kind in _STANDINGS}


def _standing(group: HostRecords, said: dict[str, Standing], failing: set[str]) -> Standing:
    if failing and group.is_named:
        return Standing.FAILING if group.name in failing else Standing.WORKING
    if group.standing is Standing.UNKNOWN and said:
        return said.get(_letters(group.name), Standing.UNKNOWN)
    return group.standing


def _letters(name: str) -> str:
    """People write 'node a' for the host node-a."""
    return re.sub(r"[\W_]", "", name.lower())
