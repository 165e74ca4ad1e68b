"""Listings of RDMA devices that came up empty."""

from collections.abc import Iterator

from ibdoctor.model.hardware import DeviceListing
from ibdoctor.readers.blocks import Block


def empty_listing(block: Block, program: str) -> Iterator[DeviceListing]:
    """The bare command, with nothing between it and the next prompt."""
    is_bare = block.command == program and not block.status
    is_empty = not any(line.body for line in block.lines)
    if is_bare and is_empty and block.command_line and block.command_line.text.strip() != program:
        yield DeviceListing(block.command_line, ())


def no_verbs_devices(block: Block) -> Iterator[DeviceListing]:
    for line in block.lines:
        if line.body.lower().rstrip(".") == "no ib devices found":
            yield DeviceListing(line, (), through_verbs=True)
