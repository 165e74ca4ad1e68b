"""ls /dev/infiniband, long or short."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.jobs import DeviceFiles
from ibdoctor.readers.blocks import Block

_FOLDER = re.compile(r"/dev/infiniband/?\*?")
_FILE = re.compile(r"\b(?:(?:uverbs|umad|issm|ucm)\d+|rdma_cm)\b")
_MODE = re.compile(r"c[rwx-]{6}([r-][w-])")
_ABSENT = re.compile(r"ls: .{0,30}/dev/infiniband/?\*?'?: No such file")


def read(block: Block) -> Iterator[DeviceFiles]:
    listed = block.ran("ls") and any(map(_FOLDER.fullmatch, block.words))
    files: dict[str, Fact[bool | None]] = {}
    for line in block.lines:
        if _ABSENT.match(line.body):
            yield DeviceFiles(line, {}, complete=True)
        elif (mode := _MODE.match(line.body)) or listed:
            files.update(dict.fromkeys(_FILE.findall(line.body), Fact(mode[1] == "rw" if mode else None, line)))
    if files:
        quote = block.command_line or next(iter(files.values())).quote
        yield DeviceFiles(quote, files, listed and not block.is_filtered)
