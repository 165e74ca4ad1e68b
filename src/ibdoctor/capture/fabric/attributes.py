"""The layout of the attributes that are read, after rdma-core's libibmad/fields.c.

PortInfo and SMInfo also hold keys. No layout here includes them, so they cannot reach a saved scan.
"""

from functools import cache
from struct import Struct

from ibdoctor.model.fabric import NodeKind, PortStatus
from ibdoctor.model.hardware import PhysicalState, PortState
from ibdoctor.model.rates import LANES_BY_BIT, MTU_BY_CODE, Speed

CLASS_PORT_INFO = 0x01
NODE_DESCRIPTION = 0x10
NODE_INFO = 0x11
PORT_INFO = 0x15
PKEY_TABLE = 0x16
SM_INFO = 0x20
MELLANOX_PORT_INFO = 0xFF90

NODE_KINDS = {1: NodeKind.ADAPTER, 2: NodeKind.SWITCH, 3: NodeKind.ROUTER}
IS_SM = 0x2
_HAS_EXTENDED_SPEEDS = 0x4000
_HAS_SECOND_MASK = 0x8000
_HAS_SECOND_EXTENDED_SPEEDS = 0x0800

identity = Struct(">2xBB8xQQHH4xB3s").unpack_from
"""Of NodeInfo: type, ports, GUID, port GUID, P_Key capacity, device id, the port asked through, vendor id."""
addresses = Struct(">16xHHI10xB25xH").unpack_from
"""Of PortInfo: LID, the manager's LID, capabilities, M_Key protection with LMC, more capabilities."""
link_bits = Struct(">29x8s19xB5xH").unpack_from
"""Of PortInfo: the bytes that `status_of` decodes."""
pkey_block = Struct(">32H").unpack_from
fdr10_bits = Struct(">7xB3xB3xB").unpack_from
"""Of MlnxExtPortInfo: supported, enabled, active."""

LinkBits = tuple[bytes, int, int]

# The chips that have MlnxExtPortInfo and can run at FDR10, from infiniband-diags.
_FDR10_DEVICES = frozenset(
    (*range(0xC738, 0xC73C), 0xC839, 0xCB20, 0xCF08, 0xCF09, 0xD2F0, *range(0x1003, 0x101C), 0xA2D2)
)


def manager_state(sm_info: bytes) -> int:
    return sm_info[20] & 0x3


def is_linked(bits: LinkBits) -> bool:
    return bits[0][4] >> 4 == PhysicalState.LINK_UP


def may_be_fdr10(bits: LinkBits, device_id: int) -> bool:
    """FDR10 looks like QDR in PortInfo."""
    return not bits[2] >> 12 and bits[0][6] >> 4 == Speed.QDR and device_id in _FDR10_DEVICES and is_linked(bits)


def speed_generations(capabilities: int, more: int) -> int:
    """How many of PortInfo's two sets of extended speed fields hold anything."""
    if not capabilities & _HAS_EXTENDED_SPEEDS:
        return 0
    return 2 if capabilities & _HAS_SECOND_MASK and more & _HAS_SECOND_EXTENDED_SPEEDS else 1


@cache
def status_of(bits: LinkBits, generations: int, fdr10: tuple[int, ...] = (0, 0, 0)) -> PortStatus:
    (lanes_enabled, lanes_supported, lanes, supported_and_state, physical, _, speeds, mtu), second, extended = bits
    state = PortState(min(max(supported_and_state & 0xF, PortState.DOWN), PortState.ACTIVE))
    phase = PhysicalState(physical >> 4) if 1 <= physical >> 4 <= max(PhysicalState) else None
    if state is PortState.DOWN:
        # The specification lets a port that is down put anything in its other fields.
        return PortStatus(state, phase)
    extended, second = extended if generations else 0, second if generations > 1 else 0
    extended_enabled = 0 if extended & 0x1F == 30 else extended & 0xF
    supported = _speeds(supported_and_state >> 4, fdr10[0], extended >> 8 & 0xF, second >> 3 & 3)
    return PortStatus(
        state,
        phase,
        max(_speeds(speeds >> 4, fdr10[2], extended >> 12, second >> 5 & 3), default=None),
        LANES_BY_BIT.get(lanes, 0),
        MTU_BY_CODE.get(mtu >> 4, 0),
        _speeds(speeds & 0xF, fdr10[1], extended_enabled, second & 7) & supported,
        supported,
        _lanes(lanes_enabled & lanes_supported),
        _lanes(lanes_supported),
    )


def _speeds(basic: int, fdr10: int, extended: int, second: int) -> frozenset[Speed]:
    return Speed.in_mask(basic & 7 | (fdr10 & 1) * Speed.FDR10 | extended * Speed.FDR | bool(second) * Speed.XDR)


def _lanes(mask: int) -> frozenset[int]:
    return frozenset(lanes for bit, lanes in LANES_BY_BIT.items() if mask & bit)
