"""ompi_info, plain or parsable, and mpirun --version."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.mpi import Components, OpenMpiBuild
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block

_VERSION = re.compile(r"(?:^Open MPI: |^ompi:version:full:|\(Open MPI\) |Component v)(\d\S*)", re.IGNORECASE)
_COMPONENT = re.compile(r"MCA (\w+): (\w+) \(MCA|mca:(\w+):(\w+):version", re.IGNORECASE)


def read(block: Block) -> Iterator[OpenMpiBuild]:
    version = None
    present = []
    for line in block.lines:
        if version is None and (match := _VERSION.search(line.body)) and (number := values.version(match[1])):
            version = Fact(number, line)
        if component := _COMPONENT.match(line.body):
            present.append(Fact(":".join(filter(None, component.groups())).lower(), line))
    searched = _search_of(block)
    quote = block.command_line if searched is not None else present[0].quote if present else None
    components = Components(quote, tuple(present), searched) if quote and (present or searched) else None
    if version or components:
        yield OpenMpiBuild(version, components=components)


def _search_of(block: Block) -> str | None:
    if not block.ran("ompi_info") or any("not found" in line.body for line in block.lines[:1]):
        return None
    if grep := re.fullmatch(r"ompi_info\s*\|\s*e?grep(?: -[iEw]+)* ([^-].*)", block.command):
        return grep[1].strip("'\"").lower()
    return None if block.is_filtered or len(block.words) > 1 else ""
