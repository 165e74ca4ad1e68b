"""Open MPI's configure line, as typed or as ompi_info repeats it, and the summary that configure prints."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.mpi import OpenMpiBuild
from ibdoctor.readers.blocks import Block

_NO_UCX = re.compile(r"--without-ucx\b|--with-ucx=no\b|^Open UCX: no", re.IGNORECASE)
_NO_VERBS = re.compile(r"--without-(?:verbs|openib)\b|--with-verbs=no\b|^OpenFabrics Verbs: no", re.IGNORECASE)
_OTHER_FABRIC = re.compile(
    r"--with-(mxm|psm2?|ofi|libfabric)\b(?!=no)|\((psm2?)\): yes|(mxm|libfabric): yes", re.IGNORECASE
)


def read(block: Block) -> Iterator[OpenMpiBuild]:
    without_ucx = next((line for line in block.lines if _NO_UCX.search(line.body)), None)
    if without_ucx is None:
        return
    fabrics = {"".join(names).lower() for line in block.lines for names in _OTHER_FABRIC.findall(line.body)}
    if not any(_NO_VERBS.search(line.body) for line in block.lines):
        fabrics.add("verbs")
    yield OpenMpiBuild(fabrics=Fact(frozenset(fabrics), without_ucx))
