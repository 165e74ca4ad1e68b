"""Which port or interface of each node faces which of the others'."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence

from ibdoctor.model.evidence import value_of
from ibdoctor.model.host import Host
from ibdoctor.model.probes import Endpoint, ProbeTest, Rail, Survey
from ibdoctor.model.subjects import Place

_PLAIN_NAME = re.compile(r"\w[\w.@:-]*")


def rails(test: ProbeTest, hosts: Sequence[Host]) -> list[Rail]:
    """A rail may have one endpoint, and a host may be on none."""
    networks: dict[Hashable, dict[str, list[Endpoint]]] = {}
    for host in hosts:
        for survey in host.all(Survey)[-1:]:
            for network, endpoint in _endpoints(test, host, survey):
                networks.setdefault(network, {}).setdefault(host.name, []).append(endpoint)
    found = [rail for members in networks.values() for rail in _aligned(members)]
    if test in (ProbeTest.LAUNCH, ProbeTest.MPI):
        return [Rail("", endpoints) for endpoints in found]
    return [Rail(str(number), endpoints) for number, endpoints in enumerate(found, 1)]


def _endpoints(test: ProbeTest, host: Host, survey: Survey) -> Iterator[tuple[Hashable, Endpoint]]:
    if test in (ProbeTest.LAUNCH, ProbeTest.MPI):
        yield "", Endpoint(Place(host.name), survey)
    elif test is ProbeTest.IPOIB:
        for each in survey.addresses:
            if each.is_ipoib and _PLAIN_NAME.fullmatch(each.interface):
                yield each.address.network, Endpoint(Place(host.name, interface=each.interface), survey, each)
    else:
        # An Ethernet port beside InfiniBand ones is for management or storage.
        for adapter, port in host.infiniband_ports() or host.ports():
            if port.is_active and _PLAIN_NAME.fullmatch(adapter.name):
                subnet = (port.is_ethernet, value_of(port.subnet_prefix), value_of(port.sm_lid))
                yield subnet, Endpoint(Place(host.name, adapter.name, port.number), survey)


def _aligned(members: Mapping[str, Sequence[Endpoint]]) -> list[dict[str, Endpoint]]:
    """By name where a node has the usual names, so that one dead port does not shift its others; else in order."""
    layouts = Counter(tuple(_name(each) for each in endpoints) for endpoints in members.values())
    usual = max(layouts, key=lambda layout: (layouts[layout], len(layout)))
    aligned: dict[int, dict[str, Endpoint]] = {}
    for node, endpoints in members.items():
        by_slot = {usual.index(_name(each)): each for each in endpoints if _name(each) in usual}
        free = (slot for slot in range(len(usual) + len(endpoints)) if slot not in by_slot)
        others = zip(free, [each for each in endpoints if _name(each) not in usual], strict=False)
        for slot, endpoint in (*by_slot.items(), *others):
            aligned.setdefault(slot, {})[node] = endpoint
    return [aligned[slot] for slot in sorted(aligned)]


def _name(endpoint: Endpoint) -> tuple[str, int, str]:
    return endpoint.place.device, endpoint.place.port, endpoint.place.interface
