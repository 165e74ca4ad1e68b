"""Gives names and serial numbers their aliases, and replaces them wherever they stand."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache
from itertools import count, product
from string import ascii_lowercase

from ibdoctor.model.errors import InputError
from ibdoctor.model.nodesets import expand, fold

NODE_SET = r"[A-Za-z][\w-]{0,62}+(?:\[\d[\d,-]{0,20000}+\][\w-]{0,62}+){1,4}"
_WORD = re.compile(rf"(?<![A-Za-z0-9])(?:(?P<set>{NODE_SET})|[A-Za-z0-9]++(?:[-_.][A-Za-z0-9]++)*+)")
_NUMBERED = re.compile(r"(.*[^\d])(\d{1,5})")
_PROCESSOR = re.compile(r"(?:CPU|GPU|NIC)\d")
"""As tools write it. A host named gpu1 is in lower case."""
_MOST_PARTS_OF_A_NAME = 12
# With one digit, these are as often a part of a machine as a machine.
_PART_OF_A_MACHINE = re.compile(r"node|gpu|cpu|host|port|rank|core|nic|hca|test|[a-z]", re.IGNORECASE)


class Kind(Enum):
    """Where one word is of several kinds, the first wins."""

    SWITCH = "switch"
    HOST = "host"
    DOMAIN = "domain"
    USER = "user"
    SERIAL = "serial"


def assign_names(table: dict[str, str], found: Mapping[str, Kind]) -> None:
    """Names that differ only in their digits get aliases that do too, since nodes are compared with their like.

    node07 becomes host-a07, and r10n07 and r11n07 become host-b1n07 and host-b2n07.
    """
    known = {name.lower() for name in table}
    families = {_family(name): re.split(r"[\d#.]", alias)[0] for name, alias in table.items()}
    stems = {name.lower().rstrip("#"): alias.rstrip("#") for name, alias in table.items() if name.endswith("#")}
    members = Counter(map(_family, table))
    taken = {*families.values(), *(re.split(r"[\d.]", name.lower())[0] for name in found)}
    fresh = {kind: (each for each in _aliases(kind) if each not in taken) for kind in Kind}
    for name, kind in sorted(found.items()):
        numbered = _NUMBERED.fullmatch(name) if kind in (Kind.HOST, Kind.SWITCH) else None
        stem, ending = (numbered[1], _ending(*numbered.groups())) if numbered else (name, "")
        if (stem + ending).lower() in known:
            continue
        known.add((stem + ending).lower())
        family = _family(name)
        alias = families[family] = families.get(family) or next(fresh[kind])
        members[family] += 1
        if re.search(r"\d", stem):
            alias += f"{members[family]}n"
        if numbered:
            alias = stems.setdefault(stem.lower(), alias)
        table[stem + ending] = alias + (".example" if kind is Kind.DOMAIN else ending)


def assign_serials(table: dict[str, str], found: set[str]) -> None:
    for serial in sorted(found - table.keys()):
        table[serial] = f"SERIAL{len(table) + 1:06}"


def _aliases(kind: Kind) -> Iterator[str]:
    return (f"{kind.value}-{''.join(each)}" for size in count(1) for each in product(ascii_lowercase, repeat=size))


def _family(name: str) -> str:
    return re.sub(r"[\d#]+", "#", name.lower())


def _ending(stem: str, digits: str) -> str:
    """Having seen node07, take node08 for a host too."""
    return digits if len(digits) == 1 and _PART_OF_A_MACHINE.fullmatch(stem) else "#" * len(digits)


class NameReplacer:
    def __init__(self, table: Mapping[str, str]) -> None:
        self._aliases = {name.lower(): alias for name, alias in table.items()}
        self._word, self._set = cache(self._replace_parts), cache(self._replace_set)

    def replace(self, line: str) -> str:
        return _WORD.sub(self._replace_match, line) if self._aliases else line

    def _replace_match(self, match: re.Match[str]) -> str:
        return self._set(match[0]) if match["set"] else self._word(match[0])

    def _replace_set(self, text: str) -> str:
        names = members_of(text)
        aliases = [self._word(name) for name in names]
        if aliases != names:
            return fold(aliases)
        head, bracket, rest = text.partition("[")
        return self._word(head) + bracket + self.replace(rest)

    def _replace_parts(self, word: str) -> str:
        """Finds the longest names in a word such as sosreport-node07-ib.lab.example.org."""
        pieces = re.split(r"([-_.])", word)
        result, start = [], 0
        while start < len(pieces):
            ends = range(min(len(pieces), start + 2 * _MOST_PARTS_OF_A_NAME - 1), start, -2)
            found = ((alias, end) for end in ends if (alias := self._alias("".join(pieces[start:end]))))
            alias, end = next(found, (pieces[start], start + 1))
            result += [alias, *pieces[end : end + 1]]
            start = end + 1
        return "".join(result)

    def _alias(self, name: str) -> str | None:
        if _PROCESSOR.fullmatch(name):
            return None
        name = name.lower()
        if name in self._aliases or not name[-1:].isdigit():
            return self._aliases.get(name)
        stem = name.rstrip("0123456789")
        family = self._aliases.get(stem + "#" * (len(name) - len(stem)))
        return family and family.rstrip("#") + name[len(stem) :]


def members_of(text: str) -> list[str]:
    """Nothing for sshd[812], or for what is no node set."""
    if not re.search(r"\[\d+[,-]", text):
        return []
    try:
        return expand(text, groups=False)
    except InputError:
        return []
