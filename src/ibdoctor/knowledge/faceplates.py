"""What is printed beside a switch's port, where that is not the number that the fabric gives it.

From calculatePanelPort in mstflint's mlxlink.
"""

import re

from ibdoctor.model.fabric import Node

_QUANTUM, _QUANTUM_2 = 0xD2F0, 0xD2F2
_CAGES = {_QUANTUM: 40, _QUANTUM_2: 32}
# The boards of a director number their ports in their own way.
_BOARD_OF_A_DIRECTOR = re.compile(r"/[LS]\d+/")


def ports_of_cage(switch: Node, port: int) -> range:
    """The ports that share a connector with this one, itself included."""
    cages = 0 if _BOARD_OF_A_DIRECTOR.search(switch.description) else _CAGES.get(switch.device_id, 0)
    size = max(1, switch.port_count // cages) if cages else 1
    first = port - (port - 1) % size
    return range(first, first + size)


def faceplate_label(switch: Node, port: int) -> str:
    """Such as 12/2 for the second port in cage 12. Empty where a cage has one port."""
    ports = ports_of_cage(switch, port)
    cage, within = divmod(port - 1, len(ports))
    if len(ports) == 4:
        return f"{cage + 1}/{within // 2 + 1}/{within % 2 + 1}"
    return f"{cage + 1}/{within + 1}" if len(ports) > 1 else ""
