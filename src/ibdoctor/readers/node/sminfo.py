"""sminfo."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.subnet import ManagerState, SubnetManager
from ibdoctor.readers.blocks import Block

_ANSWER = re.compile(
    r"sm lid (\d{1,5}) sm guid (0x[0-9a-f]{1,16}), activity count \d+ priority (\d{1,2}) state ([0-3])", re.IGNORECASE
)


def read(block: Block) -> Iterator[SubnetManager]:
    for index, line in enumerate(block.lines):
        if "sm lid" in line.body and (
            match := _ANSWER.search(" ".join(each.body for each in block.lines[index : index + 2]))
        ):
            yield SubnetManager(
                int(match[2], 16), int(match[1]), int(match[3]), Fact(ManagerState(int(match[4])), line)
            )
