"""The one body of evidence that checks look at."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from ibdoctor.model import jobs, system
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import Excerpt, Gap, Quote, Value
from ibdoctor.model.fabric import Fabric
from ibdoctor.model.hardware import DeviceListing
from ibdoctor.model.host import Host, V
from ibdoctor.model.machine import Machine
from ibdoctor.model.site import Site
from ibdoctor.model.statements import Complaint, Remark, Statement

_OF_ANY_MACHINE = frozenset(
    (
        system.BoardEvent, system.BootOptions, system.CrashRecords, system.Distribution, system.Kernel,
        system.LoadedModules, system.MemlockLimit, system.NameLookup, system.NfsMount, system.Packages,
        system.SecureBoot, jobs.Firewall, jobs.HostsFile, jobs.Setting, DeviceListing, Machine, Event,
    )
)  # fmt: skip
_TRANSPORT_IN_USE = ("nccl-network", "nccl-channel", "nccl-adapters", "ucx-lanes", "pml-chosen", "ofi-provider")


class Cluster(Value, frozen=True, dict=True, gc=True):
    hosts: tuple[Host, ...]
    fabric: Fabric
    statements: tuple[Statement, ...]
    tools: tuple[str, ...]
    gaps: tuple[Gap, ...]
    excerpts: Mapping[str, Sequence[Excerpt]]
    site: Site

    def all(self, kind: type[V]) -> Iterator[tuple[Host, V]]:
        return ((host, item) for host in self.hosts for item in host.all(kind))

    def events(self, *names: str) -> Iterator[tuple[Host, Event]]:
        return (pair for name in names for pair in self._events_by_name.get(name, ()))

    def first_logged(self, *names: str) -> Quote | None:
        return next((event.quote for _, event in self.events(*names)), None)

    @cached_property
    def _events_by_name(self) -> dict[str, list[tuple[Host, Event]]]:
        index: dict[str, list[tuple[Host, Event]]] = {}
        for pair in self.all(Event):
            index.setdefault(pair[1].signature.name, []).append(pair)
        return index

    def all_said(self, *kinds: Complaint | Remark) -> list[Statement]:
        return [statement for statement in self.statements if statement.kind in kinds]

    def said(self, *kinds: Complaint | Remark) -> Statement | None:
        return next(iter(self.all_said(*kinds)), None)

    @cached_property
    def doubt(self) -> Quote | None:
        """Why to think that something is wrong. Nobody describes a cluster that works, so a description will do."""
        said = self.said(*Complaint) or self.said(Remark.FAILURE) or self.said(Remark.DESCRIPTION)
        return said and said.quote

    @property
    def shows_infiniband(self) -> bool:
        """Whether anything was read in which a fault of the network could have shown."""
        fabric_tools = set(self.tools).difference(*(host.tools for host in self.hosts))
        return bool(fabric_tools) or any(map(_shows_infiniband, self.hosts))

    def context(self, quote: Quote, around: int) -> list[Quote]:
        """The quoted line with its neighbours, or the quote alone if they were not kept."""
        for excerpt in self.excerpts.get(quote.source, ()):
            index = quote.line - excerpt.first_line
            if 0 <= index <= excerpt.text.count("\n"):
                start = max(0, index - around)
                lines = excerpt.text.split("\n", index + around + 1)[start : index + around + 1]
                return [Quote(quote.source, n, text) for n, text in enumerate(lines, excerpt.first_line + start)]
        return [quote]


def _shows_infiniband(host: Host) -> bool:
    return bool(
        host.interfaces
        or any(port.state or port.physical or port.rate or port.samples or port.cable for _, port in host.ports())
        or not _OF_ANY_MACHINE.issuperset(host.items)
        or any(event.signature.clears or event.signature.name in _TRANSPORT_IN_USE for event in host.all(Event))
    )
