"""Sweeps each subnet that this host is on, once."""

import time
from collections.abc import Iterator

from ibdoctor.capture.fabric import umad
from ibdoctor.capture.fabric.keys import load_keys
from ibdoctor.capture.fabric.subnet import SubnetSweep
from ibdoctor.capture.fabric.umad import LocalPort
from ibdoctor.model.documents import Document
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap
from ibdoctor.model.hardware import PortState
from ibdoctor.model.sweeping import FabricOptions


class Sweeper:
    def __init__(self, options: FabricOptions) -> None:
        self._options = options
        self._keys = load_keys(options.mkeys)
        self.known: dict[LocalPort, SubnetSweep] = {}

    def sample(self) -> list[Document | Gap]:
        """One document for each subnet, and a gap for each that could not be read."""
        self.known = {}
        gaps: list[Gap] = []
        try:
            ports = self._ports()
        except InputError as error:
            return [Gap("the fabric", str(error), requested=True)]
        for port in ports:
            if any(node.port_guid == port.guid for sweep in self.known.values() for node in sweep.nodes):
                continue
            sweep = SubnetSweep(port, self._options, self._keys)
            try:
                sweep.sweep()
                self.known[port] = sweep
            except InputError as error:
                gaps.append(Gap(f"the fabric behind {port.label}", str(error), requested=True))
        gaps += self._count_again() if self._options.resample and self.known else ()
        documents = (
            Document.of(f"fabric-{port.device}-{port.number}.txt", sweep.text()) for port, sweep in self.known.items()
        )
        return [*documents, *gaps]

    def _count_again(self) -> Iterator[Gap]:
        time.sleep(self._options.resample)
        for port, sweep in self.known.items():
            try:
                sweep.count_again()
            except InputError as error:
                yield Gap(f"a second sample of the counters behind {port.label}", str(error), requested=True)

    def _ports(self) -> list[LocalPort]:
        """Active ports first: only they can read counters."""
        ports = sorted(umad.local_ports(), key=lambda port: port.state != PortState.ACTIVE)
        if not ports:
            raise InputError(
                "this host has no InfiniBand port; run on one that has, or `ibdoctor check` if it should have one"
            )
        for name in self._options.ports:
            if not any(name in (port.device, port.label) for port in ports):
                raise InputError(f"there is no InfiniBand port {name}; there is {', '.join(p.label for p in ports)}")
        named = [port for port in ports if {port.device, port.label} & set(self._options.ports)]
        return [port for port in named or ports if port.has_link] or (named or ports)[:1]
