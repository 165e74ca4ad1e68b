"""lsmod and /proc/modules."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Quote
from ibdoctor.model.system import LoadedModules
from ibdoctor.readers.blocks import Block

_ROW = re.compile(r"([a-z]\w*+)\s++\d{4,9}\s++\d{1,5}(?:\s++([\w,-]++))?(?:\s++Live .*)?")
_GREP = re.compile(r"""lsmod\s*\|\s*e?grep(?:\s+-[iE]+)*\s+(['"]?)([\w|\\]+)\1(?:\s+-[iE]+)*""")


def read(block: Block) -> Iterator[LoadedModules]:
    modules: dict[str, Quote] = {}
    searched = _filter(block)
    for line in block.lines:
        if row := _ROW.fullmatch(line.body):
            modules[row[1]] = line
            users = row[2] or ""
            modules.update((user, line) for user in users.split(",") if user not in modules and len(user) > 1)
            # Every other part of the stack uses ib_core, so its row lists them all unless it was wrapped.
            if row[1] == "ib_core" and _is_whole(line.body, users):
                searched = ""
    is_empty_search = block.ran("lsmod") and bool(searched) and not any(line.body for line in block.lines)
    quote = (block.command_line if block.ran("lsmod") else None) or next(iter(modules.values()), None)
    if quote and (modules or is_empty_search):
        yield LoadedModules(quote, modules, searched)


def _filter(block: Block) -> str | None:
    if grep := _GREP.fullmatch(block.command):
        return grep[2].replace("\\", "").lower()
    return "" if block.command in ("lsmod", "cat /proc/modules") and not block.is_filtered else None


def _is_whole(row: str, users: str) -> bool:
    return int(row.split()[2]) == len(list(filter(None, users.split(","))))
