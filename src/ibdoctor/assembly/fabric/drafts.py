"""Decides which lines of the tools' output are about the same node."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ibdoctor.model.evidence import Quote
from ibdoctor.model.fabric import UNICAST_LIDS, CounterReading, Incident, NodeKind, NodePort
from ibdoctor.model.surveys import Mention, Row

_IDENTITY = ("description", "kind", "guid", "port_guid", "lid", "lmc", "device_id", "port_count")


@dataclass(slots=True, eq=False)
class Draft:
    """A node in the making."""

    quote: Quote
    description: str = ""
    kind: NodeKind | None = None
    guid: int = 0
    port_guid: int = 0
    lid: int = 0
    lmc: int = 0
    device_id: int = 0
    port_count: int = 0
    ports: dict[int, NodePort] = field(default_factory=dict)
    peers: dict[int, tuple["Draft", int]] = field(default_factory=dict)
    readings: list[CounterReading] = field(default_factory=list)
    incidents: dict[object, Incident] = field(default_factory=dict)
    is_listed: bool = False
    """Some listing gives all its cables."""

    def learn(self, mention: "Mention | Draft") -> None:
        for name in _IDENTITY:
            if value := getattr(mention, name):
                setattr(self, name, value)

    def twin(self, quote: Quote) -> "Draft":
        twin = Draft(quote)
        twin.learn(self)
        return twin


class Drafts:
    """A GUID identifies a node. Failing that, its description and LID do if no other node shares them."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._by_guid: dict[object, Draft] = {}
        self._by_label: dict[object, dict[Draft, None]] = {}
        self._of: dict[Mention, Draft] = {}
        mentions = [(each, row.quote) for row in rows for each in (row.near, row.far) if each]
        for mention, quote in sorted(mentions, key=lambda pair: _vagueness(pair[0])):
            if mention not in self._of and (draft := self._place(mention, quote)):
                self._of[mention] = draft

    def of(self, mention: Mention) -> Draft | None:
        """None where the mention fits several nodes, or says nothing that tells one from another."""
        return self._of.get(mention)

    def _place(self, mention: Mention, quote: Quote) -> Draft | None:
        guids, labels = list(_guids(mention)), list(_labels(mention))
        draft = next((self._by_guid[key] for key in guids if key in self._by_guid), None)
        if draft is None:
            namesakes = self._namesakes(mention, labels)
            if not guids and (len(namesakes) > 1 or not labels):
                return None
            is_known = len(namesakes) == 1 and not _differ(alike := next(iter(namesakes)), mention)
            draft = alike if is_known else Draft(quote)
        draft.learn(mention)
        for key in guids:
            self._by_guid.setdefault(key, draft)
        if mention.guid and mention.port:
            self._by_guid.setdefault((mention.guid, 0), draft)
        for label in labels:
            self._by_label.setdefault(label, {})[draft] = None
        return draft

    def _namesakes(self, mention: Mention, labels: list[object]) -> dict[Draft, None]:
        found = next((self._by_label[label] for label in labels if label in self._by_label), {})
        return found if len(found) != 1 or _may_be(next(iter(found)), mention) else {}


def _vagueness(mention: Mention) -> int:
    is_whole = mention.port or mention.kind is NodeKind.SWITCH
    return 4 * (not is_whole) + 2 * (not mention.guid and not mention.port_guid) + (not mention.description)


def _guids(mention: Mention) -> Iterator[object]:
    """A switch's ports have its GUID. Each port of an adapter is a node here."""
    if mention.port_guid:
        yield mention.port_guid
    if mention.guid:
        yield mention.guid if mention.kind is NodeKind.SWITCH else (mention.guid, mention.port)


def _labels(mention: Mention) -> Iterator[object]:
    """Most exact first."""
    if mention.lid in UNICAST_LIDS:
        yield from ((mention.description, mention.lid), mention.lid)[not mention.description :]
    if mention.description:
        yield mention.description, mention.port
        yield mention.description


def _may_be(draft: Draft, mention: Mention) -> bool:
    pairs = ((draft.description, mention.description), (draft.lid, mention.lid), (draft.kind, mention.kind))
    return all(ours == theirs for ours, theirs in pairs if ours and theirs)


def _differ(draft: Draft, mention: Mention) -> bool:
    """For a mention whose GUIDs, if it has any, are new."""
    if draft.kind is NodeKind.SWITCH:
        return bool((draft.guid or draft.port_guid) and (mention.guid or mention.port_guid))
    return bool((draft.guid and mention.guid) or (draft.port_guid and mention.port_guid))
