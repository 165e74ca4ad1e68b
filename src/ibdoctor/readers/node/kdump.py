"""Whether kdump is armed, and what is in /var/crash."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import CrashRecords
from ibdoctor.readers.blocks import Block

_STATUS = re.compile(r"kdump is (not )?operational", re.IGNORECASE)
_DUMP = re.compile(r"\d{4}-\d\d-\d\d-\d\d|\b20\d{10}\b|vmcore")


def read(block: Block) -> Iterator[CrashRecords]:
    for line in block.lines:
        if status := _STATUS.search(line.body):
            yield CrashRecords(armed=Fact(not status[1], line))
        elif "kdump" in block.command and line.body.startswith("Active:"):
            yield CrashRecords(armed=Fact(line.body.startswith("Active: active"), line))
    if block.ran("ls") and block.command_line and "/var/crash" in block.command and not block.is_filtered:
        yield CrashRecords(dumps=Fact(sum(len(_DUMP.findall(line.body)) for line in block.lines), block.command_line))
