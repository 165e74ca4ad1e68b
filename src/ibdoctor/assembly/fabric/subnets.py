"""Sorts nodes into subnets, and several looks at one subnet into the present one and the one before."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ibdoctor.assembly.fabric.drafts import Draft
from ibdoctor.assembly.fabric.listings import join_listings
from ibdoctor.model.fabric import Node, NodeKind, Subnet
from ibdoctor.model.surveys import Listing, Survey

History = tuple[Survey, Survey | None]
"""A subnet now, and as it was before."""


def histories(sweeps: Sequence[Survey], listings: Sequence[Listing]) -> list[History]:
    """A sweep says more than any listing, so it stands for the present unless a listing is known to be newer."""
    current, superseded = _by_age(listings)
    texts = [*_surveys_of(superseded), *_surveys_of(current)]
    swept = sorted(sweeps, key=lambda survey: survey.subnet.time or 0)
    newest = max((survey.subnet.time or 0 for survey in swept), default=0)
    newer = [each for each in texts if each.subnet.complete and (each.subnet.time or 0) > newest and swept]
    found: list[History] = []
    for survey in (*(each for each in texts if all(each is not other for other in newer)), *swept, *newer):
        guids = _guids(survey) if found else set()
        same = next((n for n, (known, _) in enumerate(found) if _mostly_shared(guids, _guids(known))), None)
        if same is None:
            found.append((survey, None))
        else:
            before = found[same][0]
            found[same] = (_with_readings_of(before, survey), before if before.subnet.complete else found[same][1])
    return found


def _by_age(listings: Sequence[Listing]) -> tuple[list[Listing], list[Listing]]:
    """A whole listing gives way to a later one of the same switches by the same tool."""
    if all(listing.time for listing in listings):
        listings = sorted(listings, key=lambda listing: listing.time or 0)
    latest: dict[tuple[str, int], Listing] = {}
    current: list[Listing] = []
    superseded: list[Listing] = []
    for listing in reversed(listings):
        cabled = (row.near for row in listing.rows if row.far and listing.whole_switches and row.counts is None)
        keys = {(listing.tool, guid) for near in cabled if (guid := near.guid or near.port_guid)}
        is_old = listing.tool != "ibqueryerrors" and sum(key in latest for key in keys) * 2 > len(keys)
        (superseded if is_old else current).append(listing)
        latest.update(dict.fromkeys(keys, listing))
    return current[::-1], superseded[::-1]


def _surveys_of(listings: Sequence[Listing]) -> Iterator[Survey]:
    time = max((listing.time for listing in listings if listing.time), default=None)
    scraps: list[Draft] = []
    for nodes in _connected(join_listings(listings)):
        switches = [node for node in nodes if node.kind is NodeKind.SWITCH]
        if switches and all(switch.is_listed for switch in switches):
            yield _survey(nodes, time, complete=True)
        else:
            scraps += nodes
    if scraps:
        yield _survey(scraps, time, complete=False)


def _connected(nodes: Sequence[Draft]) -> Iterator[list[Draft]]:
    seen: set[Draft] = set()
    for first in nodes:
        if first not in seen:
            seen.add(first)
            group = [first]
            for node in group:
                group += (fresh := {peer: None for peer, _ in node.peers.values() if peer not in seen})
                seen.update(fresh)
            yield group


def _survey(drafts: Sequence[Draft], time: float | None, *, complete: bool) -> Survey:
    at = {draft: index for index, draft in enumerate(drafts)}
    cables = [
        (at[draft], port, at[peer], peer_port)
        for draft in drafts
        for port, (peer, peer_port) in draft.peers.items()
        if (at[draft], port) < (at[peer], peer_port)
    ]
    return Survey(Subnet(drafts[0].quote, tuple(map(_node, drafts)), time=time, complete=complete), cables)


def _node(draft: Draft) -> Node:
    kind = draft.kind or NodeKind.ADAPTER
    switch_guid = (draft.guid or draft.port_guid) if kind is NodeKind.SWITCH else 0
    return Node(
        draft.quote,
        kind,
        draft.description,
        draft.ports,
        switch_guid or draft.guid,
        switch_guid or draft.port_guid,
        draft.lid,
        draft.lmc,
        device_id=draft.device_id,
        port_count=draft.port_count,
        readings=tuple(draft.readings),
        incidents=tuple(draft.incidents.values()),
    )


def _guids(survey: Survey) -> set[int]:
    return {node.port_guid for node in survey.subnet.nodes} - {0}


def _mostly_shared(one: set[int], other: set[int]) -> bool:
    """A host that was moved to another subnet does not make the two one."""
    return len(one & other) * 2 > min(len(one), len(other))


def _with_readings_of(before: Survey, survey: Survey) -> Survey:
    """Counters from an earlier look make rates of the present ones. Without a time they would only mislead."""
    earlier = {node.port_guid: node.readings for node in before.subnet.nodes if node.port_guid}

    def extended(node: Node) -> Node:
        readings = earlier.get(node.port_guid, ())
        if node.readings:
            readings = tuple(each for each in readings if each.time and each.time < (node.readings[0].time or 0))
        return replace(node, readings=(*readings, *node.readings))

    return replace(survey, subnet=replace(survey.subnet, nodes=tuple(map(extended, survey.subnet.nodes))))
