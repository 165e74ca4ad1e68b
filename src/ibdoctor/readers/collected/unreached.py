"""The nodes that clush or pdsh could not log in to."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Gap
from ibdoctor.model.nodesets import expand
from ibdoctor.readers.blocks import Block

# ssh's own status. Any other is the command's, such as that of a grep with no match.
_FAILURE = re.compile(
    r"(?:clush|pdsh@[\w.-]+): (?P<nodes>\w[\w.,\[\]-]{0,500}+)(?: \(\d+\))?: (?:ssh )?exited with exit code 255"
)


def read(block: Block) -> Iterator[Gap]:
    for line in block.lines:
        if failure := _FAILURE.search(line.text):
            nodes = tuple(expand(failure["nodes"], groups=False))
            yield Gap("its answer", "ssh or the command ended with status 255", nodes, requested=True)
