"""A sweep of a small fabric whose answers are damaged, for the fuzzer and for the tests of its finds."""

import errno
import struct
from typing import NamedTuple

import pytest

from ibdoctor import render
from tests.fabric.fake_umad import HEADER, FakeUmad
from tests.lab.topologies import two_levels

MOST_PACKETS = 50_000
STATUS_OFFSET, DATA_OFFSET = 4, 64


class Damage(NamedTuple):
    """From the answer `first` on, every `step`-th gets `value` at `offset`. With no step, only that answer does."""

    first: int
    step: int
    offset: int
    """In the status or the data. Anywhere else in the header, the packet is lost."""
    value: int | None
    """None stands for one that is different each time."""

    def strikes(self, number):
        return number == self.first or (self.step and number > self.first and (number - self.first) % self.step == 0)


class GarbledUmad(FakeUmad):
    def __init__(self, damage, monkeypatch):
        super().__init__(two_levels(leaves=2, hosts_per_leaf=2, cables_per_spine=1, rate="4xFDR10"), monkeypatch)
        self.firmware = dict.fromkeys(self.topology.devices, (15, 2010, 3118))
        self._damage = damage

    def umad_send(self, *arguments):
        assert len(self.sent) < MOST_PACKETS, "the sweep does not end"
        super().umad_send(*arguments)
        answer, number = bytearray(self._answers.pop()), len(self.sent) - 1
        for each in (each for each in self._damage if each.strikes(number)):
            if each.offset >= DATA_OFFSET or each.offset in (STATUS_OFFSET, STATUS_OFFSET + 1):
                answer[HEADER + each.offset] = number % 251 if each.value is None else each.value
            else:
                struct.pack_into("=I", answer, 4, errno.ETIMEDOUT)
        self._answers.append(bytes(answer))
        return 0


def sweep_survives(*damage):
    """It ends, sends only Gets, writes text that it can read, and trips no reader, check or report."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("ibdoctor.capture.fabric.losses._PACKETS_FOR_ALL_CABLES", 0)
        monkeypatch.setattr("ibdoctor.capture.fabric.discovery._MOST_NODES", 400)
        fabric = GarbledUmad(damage, monkeypatch)
        diagnosis = fabric.diagnosis()
    assert {mad[3] for mad in fabric.sent} == {0x01}
    assert not [gap for gap in diagnosis.not_checked if gap.what == "part of the fabric sweep"]
    render(diagnosis, "json")
