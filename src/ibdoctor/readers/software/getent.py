"""getent hosts, which prints nothing for a name that it cannot find."""

import re
from collections.abc import Iterator

from ibdoctor.model.system import NameLookup
from ibdoctor.readers.blocks import Block

_ENTRY = re.compile(r"(\d+\.\d+\.\d+\.\d+|[0-9a-f]*:[0-9a-f:]+)\s+(\S.*)")


def read(block: Block) -> Iterator[NameLookup]:
    if block.command_line is None or block.words[1:2] != ["hosts"] or block.is_filtered:
        return
    entries = [(line, match[1], match[2].lower().split()) for line in block.lines if (match := _ENTRY.match(line.body))]
    names = [name for name in block.words[2:] if re.fullmatch(r"[A-Za-z][\w.-]*", name)]
    for name in names:
        short = name.lower().partition(".")[0]
        found = [entry for entry in entries if any(alias.partition(".")[0] == short for alias in entry[2])]
        # DNS may answer under a canonical name, so a name is missing only if an answer is.
        if found:
            yield NameLookup(found[0][0], name, tuple(address for _, address, _ in found))
        elif len(entries) < len(names):
            yield NameLookup(block.command_line, name, ())
