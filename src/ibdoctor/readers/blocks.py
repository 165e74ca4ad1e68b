"""What a reader is given, and how it is declared."""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from ibdoctor.model.documents import Origin
from ibdoctor.model.evidence import Quote, Value


class Line(Quote, frozen=True):
    """A line of input. As a quote it is the line as it stood; `body` is what is left to read."""

    body: str
    """Without quoting, colour codes, log prefixes and outer blanks."""
    host: str = ""
    rank: str = ""
    stamp: str = ""


class Block(Value, frozen=True):
    """What one host printed between two commands. In a paste it may mix tools and prose."""

    origin: Origin
    lines: Sequence[Line]
    command: str = ""
    """Without sudo, ssh or clush in front, and without the program's folder."""
    command_line: Quote | None = None
    time: float | None = None
    status: int | None = None

    @property
    def words(self) -> list[str]:
        """The command up to its first pipe."""
        first = re.split(r"\||&&|;|\d?>", self.command[:_LONGEST_COMMAND], maxsplit=1)[0]
        try:
            return shlex.split(first)
        except ValueError:
            return first.split()

    def ran(self, *programs: str) -> bool:
        return self.command.partition(" ")[0] in programs

    def option(self, *names: str) -> str:
        return next((value for name, value in pairwise(self.words) if name in names), "")

    @property
    def is_filtered(self) -> bool:
        """A filtered or shortened listing does not prove that something is absent."""
        return bool(_FILTER.search(self.command)) or any(_ELISION.fullmatch(line.body) for line in self.lines)


_LONGEST_COMMAND = 4096
_FILTER = re.compile(r"(?:^|\|\s*)(?:[ef]?grep|head|tail|awk|sed|cut|rg)\b")
_ELISION = re.compile(r"[\[(<]?\s*(?:\.{3,}|…+|snip|cut|truncated)\s*[\])>]?", re.IGNORECASE)


class Tool(Value, frozen=True):
    """A reader: the module of this name has `read(block) -> Iterable[Value]`.

    It is imported and run only for a block that has one of its anchors, in any letter case, or
    that one of its programs printed.
    """

    name: str
    anchors: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    label: str = ""
    """What reports call it, where that is not its name."""
