"""ucx_info -v, -d and -p."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.jobs import UcxBuild, UcxResources
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block

_VERSION = re.compile(r"#?\s*(?:UCT version=|Library version:|Version )\s*(\d\S*)", re.IGNORECASE)
_NO_VERBS = re.compile(r"--without-verbs|--with-verbs=no")
_RESOURCE = re.compile(r"#?\s*(transport|device):\s+(\S+)$", re.IGNORECASE)
_CONTEXT_RESOURCE = re.compile(r"#?\s*resource \d+\s*+:.{0,60} (\w+)/(\S+)$")
# Every UCX has these, so a listing without them has been cut short.
_ALWAYS_THERE = {"self", "tcp"}
_KEEPS_TRANSPORTS = re.compile(
    r"\|\s*e?grep(?: -[iE]+)* ['\"]?(?:Device\\?\|)?Trans\w*(?:\\?\|Device)?['\"]?$", re.IGNORECASE
)


def read(block: Block) -> Iterator[UcxBuild | UcxResources]:
    version = without_verbs = first = None
    found: dict[str, set[str]] = {"transport": set(), "device": set()}
    for line in block.lines:
        if (match := _VERSION.match(line.body)) and (number := values.version(match[1])):
            version = version or Fact(number, line)
        elif version and _NO_VERBS.search(line.body):
            without_verbs = line
        elif resource := _RESOURCE.match(line.body):
            first = first or line
            found[resource[1].lower()].add(resource[2])
        elif resource := _CONTEXT_RESOURCE.match(line.body):
            first = first or line
            found["transport"].add(resource[1])
            found["device"].add(resource[2])
    if version:
        yield UcxBuild(version, without_verbs)
    if first and found["transport"]:
        whole = not block.is_filtered or bool(_KEEPS_TRANSPORTS.search(block.command))
        complete = whole and found["transport"] >= _ALWAYS_THERE and not block.option("-t")
        yield UcxResources(first, frozenset(found["transport"]), frozenset(found["device"]), complete)
