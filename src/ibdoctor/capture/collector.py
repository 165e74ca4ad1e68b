"""The collection script with its settings filled in, and what comes back from it."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from itertools import pairwise
from pathlib import Path

from ibdoctor.model import frames
from ibdoctor.model.documents import Document
from ibdoctor.model.evidence import Gap

PRIVILEGED_COPY = "/usr/local/sbin/ibdoctor-collect"
EVERYTHING = "everything"

_MARK = frames.MARK.encode()
_SECTION = re.compile(rb"(\d{1,4}) host=\S*( time=.*)", re.DOTALL)
_FINISHED = b" command=finished\n" + frames.END.encode()


class Depth(Enum):
    FULL = "full"
    QUICK = "quick"
    """What a health check needs: sysfs, verbs, addresses, limits and the kernel log."""
    PORTS = "ports"
    """Adapters, ports, interfaces and the PCIe path, from sysfs alone."""
    COUNTERS = "counters"
    """Each port's state and counters."""


def script(
    depth: Depth = Depth.FULL,
    *,
    root: str = "",
    excluded: Sequence[str] = (),
    peers: Sequence[str] = (),
    job: str = "",
    sudo: bool = False,
) -> str:
    settings = {
        "depth": depth.value,
        "root": root,
        "excluded": " ".join(excluded),
        "peers": " ".join(peers),
        "job": job,
        "privileged": PRIVILEGED_COPY if sudo else "",
    }
    text = Path(__file__).with_suffix(".sh").read_text()
    setting = re.compile(rf"^({'|'.join(settings)})=\w*(?= +#)", re.MULTILINE)
    return setting.sub(lambda match: f"{match[1]}={shlex.quote(settings[match[1]])}", text)


def tidied(output: bytes, host: str | None, failure: str) -> bytes:
    """The whole sections in a node's output, all in that node's name, and a note if it stopped short.

    Whatever a login script printed is dropped. With no `host`, the node's own word for itself stands.
    """
    pieces = (b"\n" + output.replace(b"\r\n", b"\n")).split(b"\n" + _MARK)[1:]
    kept = []
    for piece, following in pairwise(pieces):
        footer = _MARK + following.partition(b"\n")[0]
        if (section := _SECTION.match(piece)) and footer.startswith(frames.END.encode()):
            named = piece if host is None else b"%s host=%s%s" % (section[1], host.encode(), section[2])
            kept.append(b"%s%s\n%s\n" % (_MARK, named, footer))
    # A privileged copy finishes before the script that called it, so only the last word counts.
    if not kept or _FINISHED not in kept[-1]:
        gap = Gap("the rest" if kept else EVERYTHING, failure, (host,) if host else (), requested=True)
        kept.append(frames.frame_gap(gap).encode())
    return b"".join(kept)


def unless_ports_were_seen(documents: Iterable[Document]) -> Iterator[Gap]:
    """One node of many may lack InfiniBand. Where all do, nothing has been shown to be healthy."""
    answered = False
    for document in documents:
        with document.open() as stream:
            text = stream.read()
        if b"/ports/" in text:
            return
        answered |= _FINISHED in text
    if answered:
        yield Gap(frames.NO_PORTS, "no port was read under /sys/class/infiniband", requested=True)
