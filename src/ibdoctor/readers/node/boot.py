"""The kernel's command line, and whether Secure Boot is on."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.system import BootOptions, SecureBoot
from ibdoctor.readers.blocks import Block

_COMMAND_LINE = re.compile(r"(?:(?:Kernel )?command line: )?(BOOT_IMAGE=.*)", re.IGNORECASE)
_SECURE_BOOT = re.compile(r"(?:secureboot: )?Secure ?boot (enabled|disabled)", re.IGNORECASE)


def read(block: Block) -> Iterator[Value]:
    for line in block.lines:
        if options := _COMMAND_LINE.match(line.body):
            yield BootOptions(line, tuple(options[1].split()))
        elif state := _SECURE_BOOT.fullmatch(line.body):
            yield SecureBoot(Fact(state[1].lower() == "enabled", line))
