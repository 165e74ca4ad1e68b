"""Asks the subnet manager, by its LID, for its state and its IPoIB groups."""

from struct import Struct

from ibdoctor.capture.fabric.attributes import SM_INFO, manager_state
from ibdoctor.capture.fabric.pump import TRIES, Pump, Task
from ibdoctor.capture.fabric.wire import Service, Wire
from ibdoctor.model.fabric import broadcast_mgid
from ibdoctor.model.subnet import ManagerState, partition_of

Groups = dict[int, tuple[int, int] | None]
"""By partition: the codes of the broadcast group's MTU and rate, or None if the manager has no such group."""

_MEMBER_RECORD = 0x38
_BY_MGID = 0x1
_NO_RECORDS = 0x0300
_WITHOUT_SELECTOR = 0x3F
_asking_for_group = Struct(">24xQ16s").pack
_mtu_and_rate = Struct(">30xB3xB").unpack_from


def manager_is_discovering(wire: Wire, key: int) -> bool:
    states: list[int] = []

    def ask() -> Task:
        if data := (yield 1, wire.port.sm_lid, SM_INFO, Service.SUBNET, key.to_bytes(8)):
            states.append(manager_state(data))

    Pump(wire, wire.get_routed, 1).run([ask()] if wire.port.sm_lid else [])
    return ManagerState.DISCOVERING in states


def broadcast_groups(wire: Wire) -> Groups:
    """One record at a time, and only for this port's own partitions: the manager hides the others."""
    groups: Groups = {}

    def ask() -> Task:
        for partition in sorted(set(map(partition_of, wire.port.pkeys)) - {0}):
            record = _asking_for_group(_BY_MGID, broadcast_mgid(partition).to_bytes(16))
            data = yield TRIES, wire.port.sm_lid, _MEMBER_RECORD, Service.ADMINISTRATION, record
            if data is None:
                return
            if data:
                mtu, rate = _mtu_and_rate(data)
                groups[partition] = (mtu & _WITHOUT_SELECTOR, rate & _WITHOUT_SELECTOR)
            elif pump.last_refusal == _NO_RECORDS:
                groups[partition] = None

    pump = Pump(wire, wire.get_routed, 1)
    pump.run([ask()])
    return groups
