"""Reads the fabric, and the files that say how it should be."""

from collections.abc import Iterator

from ibdoctor.capture.fabric.files import framed_file
from ibdoctor.model.documents import Document
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap
from ibdoctor.model.site import Site
from ibdoctor.model.surveys import NodeNames, Plan
from ibdoctor.model.sweeping import NAMES_COMMAND, PLAN_COMMAND, FabricOptions
from ibdoctor.readers.documents import read_documents


def fabric_documents(options: FabricOptions) -> Iterator[Document | Gap]:
    """The plan, the name map and a sweep, as far as the options ask for them.

    A file that cannot be used raises InputError before any packet is sent. A subnet that cannot be read is a Gap.
    """
    files = ((options.plan, PLAN_COMMAND), (options.node_name_map, NAMES_COMMAND))
    found: list[Document | Gap] = [_checked_file(path, command) for path, command in files if path]
    if options.sweep:
        from ibdoctor.capture.fabric.sweeper import Sweeper

        found += Sweeper(options).sample()
    return iter(found)


def _checked_file(path: str, command: str) -> Document:
    document = framed_file(path, command)
    items = [record.item for record in read_documents([document], Site())]
    if not any(isinstance(item, Plan | NodeNames) for item in items):
        raise InputError(f"{path}: " + "; ".join(item.because for item in items if isinstance(item, Gap)))
    return document
