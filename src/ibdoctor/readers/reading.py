"""The records of one document, as they are found."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from ibdoctor.model import limits
from ibdoctor.model.documents import Origin, Record
from ibdoctor.model.evidence import Gap, Value
from ibdoctor.readers import catalog
from ibdoctor.readers.blocks import Block, Tool
from ibdoctor.readers.logs.messages import MessageLog

_COUNT = re.compile(r"\A\d++\s++")


class Reading:
    def __init__(self, source: str) -> None:
        self.source = source
        self.messages = MessageLog()
        self._records: list[Record] = []

    def add(self, item: Value) -> None:
        """Keeps something that belongs to no host and no tool."""
        self._records.append(Record(Origin(), "", item))

    def complain(self, because: str) -> None:
        self.add(Gap(self.source, because, requested=True))

    def run_readers(self, block: Block, anchored: Iterable[Tool] = ()) -> None:
        if "uniq -c" in block.command:
            block = replace(block, lines=[replace(each, body=_COUNT.sub("", each.body)) for each in block.lines])
        by_command = catalog.for_command(block.command)
        for tool in dict.fromkeys((*by_command, *anchored)):
            label = tool.label or tool.name
            try:
                for item in catalog.reader(tool)(block):
                    self._records.append(item if isinstance(item, Record) else Record(block.origin, label, item))
            except Exception as error:  # One reader's bug must not cost the other results.
                self.add(Gap(f"{label} in {self.source}", f"a bug in ibdoctor: {error!r}", requested=True))

    def finish(self) -> list[Record]:
        if self.messages.overflowed:
            self.complain(f"it has more different messages than the limit of {limits.DISTINCT_EVENTS:,}")
        return [*self._records, *self.messages.records()]
