"""The ways in which people word each kind of statement."""

import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from ibdoctor.knowledge.files import DATA, load
from ibdoctor.model.statements import Complaint, Remark, kind_named


class Phrase(Struct, frozen=True, forbid_unknown_fields=True):
    says: str
    cues: tuple[str, ...]
    """A sentence with none of these cannot match, so most patterns are never compiled."""
    patterns: tuple[str, ...]
    negatable: bool = True
    vague: bool = False
    """Programs print these words too, so they count only in a paragraph that a person wrote."""

    @property
    def kind(self) -> Complaint | Remark:
        return kind_named(self.says)

    def matches(self, sentence: str, lowered: str) -> Iterator[re.Match[str]]:
        if any(cue in lowered for cue in self.cues):
            yield from _compiled(self.patterns).finditer(sentence)


class _Phrases(Struct, frozen=True):
    words: dict[str, str]
    phrase: tuple[Phrase, ...]


@cache
def _file() -> _Phrases:
    return load(DATA / "phrases.toml", _Phrases)


def phrases() -> tuple[Phrase, ...]:
    return _file().phrase


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    pattern = re.sub(r"<([A-Z]+)>", lambda name: f"(?:{_file().words[name[1]]})", "|".join(patterns))
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)
