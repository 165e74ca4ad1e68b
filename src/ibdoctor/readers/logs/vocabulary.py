"""Every string worth looking for: the readers' anchors and the known messages."""

from collections.abc import Iterable
from functools import cache

from ibdoctor.knowledge.signatures import GROUPS, signatures
from ibdoctor.model.events import WRAPPED_LINES, Signature
from ibdoctor.readers import catalog
from ibdoctor.readers.blocks import Tool
from ibdoctor.readers.matcher import Matcher

GROUP_LABELS = {"kernel": "kernel log", "tools": "tool messages", "jobs": "job log"}


class Vocabulary:
    def __init__(self, known: Iterable[tuple[Signature, str]]) -> None:
        tools: dict[str, list[Tool]] = {}
        messages: dict[str, list[tuple[Signature, str]]] = {}
        for tool in catalog.tools():
            for anchor in tool.anchors:
                tools.setdefault(anchor.lower(), []).append(tool)
        for signature, label in known:
            messages.setdefault(" ".join(signature.text.lower().split()), []).append((signature, label))
        literals = list({**tools, **messages})
        self.matcher = Matcher(literals)
        self.tools = [tools.get(literal, []) for literal in literals]
        self.messages = [messages.get(literal, []) for literal in literals]
        self.spans = [_span(known) for known in self.messages]


def _span(known: list[tuple[Signature, str]]) -> int | None:
    """The lines to pick after a message. A log is never wrapped, so the default span needs none."""
    return max((0 if each.span == WRAPPED_LINES else each.span for each, _ in known), default=None)


@cache
def built_in(groups: tuple[str, ...] = GROUPS) -> Vocabulary:
    return with_site_signatures((), groups)


def with_site_signatures(own: tuple[Signature, ...], groups: tuple[str, ...] = GROUPS) -> Vocabulary:
    """A site's signature comes first, so it wins over a built-in one with the same text."""
    known = ((each, GROUP_LABELS[group]) for group in groups for each in signatures(group))
    return Vocabulary([*((each, "site messages") for each in own), *known])
