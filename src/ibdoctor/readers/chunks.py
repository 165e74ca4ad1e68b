"""Cuts a stream into pieces that end at the end of a line."""

from collections.abc import Callable, Iterator
from typing import IO

from ibdoctor.model import limits
from ibdoctor.model.errors import InputError


def chunks(stream: IO[bytes], complain: Callable[[str], None]) -> Iterator[bytes]:
    """A paste comes in one piece. A line past the limit is read as an empty one."""
    rest, skipping = b"", False
    for block in _blocks(stream, complain):
        if skipping and (newline := block.find(b"\n")) < 0:
            continue
        data = block[newline:] if skipping else block
        end = data.rfind(b"\n") + 1 if len(block) > limits.PASTE_BYTES else len(data)
        if end:
            yield b"".join((rest, memoryview(data)[:end]))
        rest = data[end:] if end else rest + data
        if skipping := len(rest) > limits.LINE_BYTES:
            complain(f"a line over the limit of {limits.LINE_BYTES // limits.MIB} MiB was left out")
            rest = b""
    if rest:
        yield rest


def _blocks(stream: IO[bytes], complain: Callable[[str], None]) -> Iterator[bytes]:
    """Each but the last is just longer than a paste. A failure keeps what was read before it."""
    missing = 0
    while not missing:
        pieces, missing = [], limits.PASTE_BYTES + 1
        try:
            while missing and (piece := stream.read(missing)):
                pieces.append(piece)
                missing -= len(piece)
        except (InputError, OSError) as error:
            complain(getattr(error, "strerror", None) or str(error))
        if pieces:
            yield b"".join(pieces)
