"""Finds many literal strings at once, in any letter case."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

Hit = tuple[int, int]
"""The offset just past a match, and the index of its literal."""

# Hyperscan takes as long to load and compile as bytes.find takes to search this much.
_BREAK_EVEN_BYTES = 100_000


class Matcher:
    def __init__(self, literals: Sequence[str]) -> None:
        self.literals = [literal.encode().lower() for literal in literals]
        self._searched = 0

    def scan(self, text: bytes) -> list[Hit]:
        """Every match, in the order of their ends."""
        hits: list[Hit] = []
        self._searched += len(text) + 200
        if self._searched < _BREAK_EVEN_BYTES:
            lowered = text.lower()
            for index, literal in enumerate(self.literals):
                start = lowered.find(literal)
                while start >= 0:
                    hits.append((start + len(literal), index))
                    start = lowered.find(literal, start + 1)
        elif self.literals:
            self._database.scan(text, lambda index, _start, end, _flags, _context: hits.append((end, index)))
        hits.sort()
        return hits

    @cached_property
    def _database(self) -> Any:
        import hyperscan

        database = hyperscan.Database()
        ids = list(range(len(self.literals)))
        database.compile(expressions=self.literals, ids=ids, flags=hyperscan.HS_FLAG_CASELESS, literal=True)
        return database
