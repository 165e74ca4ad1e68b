"""Cuts a stream into pieces that end at the end of a line."""

from collections.abc import Callable, Iterator
from typing import IO

from ibdoctor.model import limits
from ibdoctor.model.errors import InputError


def chunks(stream: IO[bytes], complain: Callable[[str], None]) -> Iterator[bytes]:
    """A failure, or a line past the limit, ends the stream and keeps what was read."""
    rest = b""
    while True:
        pieces, size, failed = [rest], 0, False
        try:
            while size <= limits.PASTE_BYTES and (piece := stream.read(limits.PASTE_BYTES + 1 - size)):
                pieces.append(piece)
                size += len(piece)
        except (InputError, OSError) as error:
            complain(getattr(error, "strerror", None) or str(error))
            failed = True
        data = b"".join(pieces)
        if failed or size <= limits.PASTE_BYTES:
            if data:
                yield data
            return
        end = data.rfind(b"\n") + 1
        if end:
            yield data[:end]
        rest = data[end:]
        if len(rest) > limits.LINE_BYTES:
            complain(f"a line is over the limit of {limits.LINE_BYTES // limits.MIB} MiB; the rest was not read")
            return
