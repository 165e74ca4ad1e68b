"""srun --mpi=list."""

import re
from collections.abc import Iterator

from ibdoctor.model.jobs import SlurmPmiTypes
from ibdoctor.readers.blocks import Block

_TITLE = re.compile(r"MPI (?:plugin )?types are", re.IGNORECASE)
_TYPE = re.compile(r"(?:srun: )?(?:mpi/)?(\w+)|specific pmix plugin versions available: ([\w,]+)")


def read(block: Block) -> Iterator[SlurmPmiTypes]:
    lines = (line for line in block.lines if line.body)
    title = next((line for line in lines if _TITLE.search(line.body)), None)
    names: set[str] = set()
    for line in lines:
        if not (listed := _TYPE.fullmatch(line.body)):
            break
        names.update((listed[1] or listed[2]).lower().split(","))
    if title and names and not block.is_filtered:
        yield SlurmPmiTypes(title, frozenset(names))
