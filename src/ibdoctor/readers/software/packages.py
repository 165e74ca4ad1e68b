"""Package lists from rpm, yum, dpkg and apt."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.mpi import OpenMpiBuild
from ibdoctor.model.system import Packages
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block

_ARCHITECTURE = r"\.(?:x86_64|aarch64|ppc64le|noarch|i686)"
_PACKAGE = re.compile(
    rf"([\w+.-]{{1,80}}?)-(\d[^\s-]*+-[^\s-]+?){_ARCHITECTURE}\b"
    r"|ii\s+([\w+.-]++)(?::\w+)?\s+(\S+)"
    rf"|([\w+-]++){_ARCHITECTURE}\s+(\d\S*)"
    r"|([\w+.-]++)/\S+ (\d\S*) \w+ \[installed"
)
_OPEN_MPI = ("openmpi", "openmpi-bin")
_NAME_AND_VERSION = re.compile(r"([\w+.-]++)(?::\w+)?\s+(\d\S*)")


def read(block: Block) -> Iterator[Packages | OpenMpiBuild]:
    versions = {}
    is_query = block.ran("rpm", "dpkg-query")
    for line in block.lines:
        if match := _PACKAGE.match(line.body) or (is_query and _NAME_AND_VERSION.fullmatch(line.body)):
            name, version = filter(None, match.groups())
            versions[name] = Fact(version, line)
    for name in filter(versions.__contains__, _OPEN_MPI):
        if number := values.version(versions[name].value):
            yield OpenMpiBuild(Fact(number, versions[name].quote))
    if versions:
        complete = (
            block.words[:2] in (["rpm", "-qa"], ["dpkg", "-l"]) and len(block.words) == 2 and not block.is_filtered
        )
        yield Packages(block.command_line or next(iter(versions.values())).quote, versions, complete)
