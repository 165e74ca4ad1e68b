"""Sweeps the subnet behind one local port."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ibdoctor.capture.fabric.administration import Groups, broadcast_groups, manager_is_discovering
from ibdoctor.capture.fabric.counters import read_counters, read_firmware
from ibdoctor.capture.fabric.discovery import Discovery
from ibdoctor.capture.fabric.found import Found
from ibdoctor.capture.fabric.keys import Keys
from ibdoctor.capture.fabric.lock import turn_to_sweep
from ibdoctor.capture.fabric.losses import exercise_cables, measure_losses, on_routes_with_losses, to_hosts_with_losses
from ibdoctor.capture.fabric.pump import Pump
from ibdoctor.capture.fabric.text import sweep_text
from ibdoctor.capture.fabric.umad import LocalPort
from ibdoctor.capture.fabric.wire import Wire
from ibdoctor.model.errors import InputError
from ibdoctor.model.frames import frame
from ibdoctor.model.hardware import PortState
from ibdoctor.model.subnet import ManagerState
from ibdoctor.model.sweeping import SWEEP_COMMAND, FabricOptions


class SubnetSweep:
    def __init__(self, port: LocalPort, options: FabricOptions, keys: Keys) -> None:
        self.port = port
        self.nodes: list[Found] = []
        self._options, self._keys = options, keys
        self._groups: Groups = {}
        self._time = 0.0

    def sweep(self) -> None:
        with self._turn() as wire:
            is_busy = manager_is_discovering(wire, self._keys.common)
            directed = Pump(wire, wire.get_directed, 1 if is_busy else self._options.smps)
            discovery = self._discover(directed)
            self.nodes = discovery.nodes
            if not is_busy and not self._has_a_manager(ManagerState.DISCOVERING):
                exercise_cables(directed, self.nodes)
            measure_losses(directed, self.nodes, on_routes_with_losses(directed, self.nodes))
            if any(node.lossy for node in self.nodes):
                discovery.go_round_lossy_cables()
            routed = self._count(wire)
            measure_losses(directed, self.nodes, to_hosts_with_losses(routed, self.nodes))
            read_firmware(routed, self.nodes)
            is_served = self._has_a_manager(ManagerState.MASTER) and self.port.state == PortState.ACTIVE
            self._groups = broadcast_groups(wire) if is_served else {}

    def count_again(self) -> None:
        with self._turn() as wire:
            self._count(wire)

    def text(self) -> str:
        return frame(os.uname().nodename, SWEEP_COMMAND, self._time, sweep_text(self.port, self.nodes, self._groups))

    @contextmanager
    def _turn(self) -> Iterator[Wire]:
        with turn_to_sweep(self.port), Wire(self.port, self._options.timeout) as wire:
            self._time = time.time()
            yield wire

    def _has_a_manager(self, state: ManagerState) -> bool:
        return any(node.manager_state == state for node in self.nodes)

    def _discover(self, pump: Pump) -> Discovery:
        discovery = Discovery(pump, self._keys)
        discovery.run(self.port.guid)
        if doubtful := discovery.doubtful_guids():
            discovery = Discovery(pump, self._keys, doubtful)
            discovery.run(self.port.guid)
        if not discovery.nodes:
            raise InputError(
                f"{self.port.label} itself does not answer management packets; if M_Keys protect the fabric, "
                "give OpenSM's guid2mkey with --mkey-file"
            )
        return discovery

    def _count(self, wire: Wire) -> Pump:
        routed = Pump(wire, wire.get_routed, self._options.counter_queries)
        if self.port.state == PortState.ACTIVE:
            read_counters(routed, self.nodes)
        return routed
