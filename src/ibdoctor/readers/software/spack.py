"""Open MPI's variants in a Spack spec, which mail often wraps."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.mpi import OpenMpiBuild
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block

_PACKAGE = re.compile(r"\bopenmpi@=?(\d[\d.]*)")
_MOST_LINES = 4


def read(block: Block) -> Iterator[OpenMpiBuild]:
    lines = block.lines
    for index, line in enumerate(lines):
        if not (package := _PACKAGE.search(line.body)) or not (version := values.version(package[1])):
            continue
        fabrics = pmi = None
        for part in lines[index : index + _MOST_LINES]:
            if part is not line and "@" in part.body:
                break
            if (listed := re.search(r"fabrics:?=([\w,]+)", part.body)) and listed[1] != "auto":
                fabrics = fabrics or Fact(frozenset(listed[1].split(",")), part)
            if variant := re.search(r"([+~]|(?<!\S)-)pmi\b", part.body):
                pmi = pmi or Fact(variant[1] == "+", part)
        yield OpenMpiBuild(Fact(version, line), fabrics, pmi)
