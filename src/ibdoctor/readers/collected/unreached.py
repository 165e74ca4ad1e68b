"""The nodes on which clush, pdsh or Ansible could not run the command."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Gap
from ibdoctor.model.nodesets import expand
from ibdoctor.readers.blocks import Block

# The statuses of ssh, the shell and timeout. Any other is the command's own, such as that of a grep with no match.
_REASONS = {
    "exited with exit code 255": "ssh or the command ended with status 255",
    "exited with exit code 127": "the command was not found",
    "exited with exit code 126": "the command could not be run",
    "exited with exit code 124": "the command timed out",
    "command timeout": "the command timed out",
    "connect: timed out": "the connection timed out",
}
_FAILURE = re.compile(
    r"(?:clush|pdsh@[\w.-]+): (?P<nodes>\w[\w.,\[\]-]{0,500}+)(?: \(\d+\))?: (?:ssh )?"
    rf"(?P<failure>{'|'.join(_REASONS)})"
)
_ANSIBLE_FAILURE = re.compile(r"([\w.-]{1,253}) \| UNREACHABLE!")


def read(block: Block) -> Iterator[Gap]:
    for line in block.lines:
        if failure := _FAILURE.search(line.text):
            nodes = tuple(expand(failure["nodes"], groups=False))
            yield Gap("its answer", _REASONS[failure["failure"]], nodes, requested=True)
        elif failure := _ANSIBLE_FAILURE.match(line.body):
            yield Gap("its answer", "Ansible could not reach it", (failure[1],), requested=True)
