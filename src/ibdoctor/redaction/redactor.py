"""Two passes, so that an identifier is replaced even above the line that gives it away."""

import re
import secrets
from collections.abc import Callable, Iterable
from functools import lru_cache

from ibdoctor.knowledge.secrets import keys_in, without_known_keys, without_secrets
from ibdoctor.redaction.addresses import Addresses
from ibdoctor.redaction.finding_names import names_in
from ibdoctor.redaction.mapping import Mapping
from ibdoctor.redaction.names import Kind, NameReplacer, assign_names, assign_serials
from ibdoctor.redaction.notations import rewrite_addresses

# The nodes of a cluster print mostly the same lines.
_LINES_REMEMBERED = 1 << 16
# Otherwise the m that ends a colour code would be the first letter of the name after it.
_COLOUR_CODE = re.compile(r"((?:\x1b|\^\[|\\033)\[[0-9;?]{0,40}[A-Za-z])")
_KINDS = list(Kind)


class Redactor:
    """Call `learn` on all the text, then `settle`, then `redact`. New aliases are added to the mapping."""

    def __init__(self, mapping: Mapping, *, vendor: bool = False) -> None:
        self._mapping, self._vendor = mapping, vendor
        self.addresses = Addresses(mapping, keep_hardware=vendor)
        self._found: dict[str, Kind] = {}
        self._keys: dict[int, str] = {}
        self._names = self._replacer()
        self._learn_line = lru_cache(_LINES_REMEMBERED)(self._learn)
        self._redact_line = lru_cache(_LINES_REMEMBERED)(self._redact)

    def learn(self, text: str) -> None:
        for key in keys_in(text):
            self._stand_in(key)
        for line in _COLOUR_CODE.sub("", text).split("\n"):
            self._learn_line(line)

    def learn_names(self, names: Iterable[tuple[str, Kind]]) -> None:
        for name, kind in names:
            if (known := self._found.setdefault(name, kind)) is not kind:
                self._found[name] = min(kind, known, key=_KINDS.index)

    def settle(self) -> None:
        serials = {name for name, kind in self._found.items() if kind is Kind.SERIAL}
        assign_names(self._mapping.names, {name: kind for name, kind in self._found.items() if name not in serials})
        assign_serials(self._mapping.serials, set() if self._vendor else serials)
        self.addresses.settle()
        self._names = self._replacer()
        self._redact_line.cache_clear()

    def redact(self, text: str) -> str:
        return "\n".join(map(self._redact_line, text.split("\n")))

    def _replacer(self) -> NameReplacer:
        return NameReplacer(self._mapping.names | ({} if self._vendor else self._mapping.serials))

    def _stand_in(self, key: int) -> str:
        return self._keys.setdefault(key, f"0x00005ec2e7{secrets.token_hex(3)}")

    def _learn(self, line: str) -> None:
        line = self._without_keys(line)
        self.learn_names(names_in(line))
        rewrite_addresses(line, self.addresses)

    def _redact(self, line: str) -> str:
        return _between_colour_codes(line, lambda text: self._replace(self._without_keys(text)))

    def _replace(self, text: str) -> str:
        return rewrite_addresses(self._names.replace(text), self.addresses)

    def _without_keys(self, line: str) -> str:
        return without_known_keys(without_secrets(line, self._stand_in), self._keys)


def restore(text: str, mapping: Mapping) -> str:
    """Puts the originals back into text about a redacted copy."""
    inverse = mapping.inverted()
    names, addresses = NameReplacer(inverse.names | inverse.serials), Addresses(inverse)
    return names.replace(rewrite_addresses(text, addresses))


def _between_colour_codes(line: str, change: Callable[[str], str]) -> str:
    pieces = _COLOUR_CODE.split(line)
    pieces[::2] = map(change, pieces[::2])
    return "".join(pieces)
