"""What to call switches and adapters, from the descriptions that they give of themselves."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from ibdoctor.model.fabric import Node

Name = tuple[str, str]
"""Of the switch or host, and of the adapter on that host."""

_MANAGED = re.compile(r"MF\d;([^:]+):[^/]*((?:/[LS]\d+/U\d+)?)")
_AS_SHIPPED = re.compile(
    r"Mellanox|ConnectX|InfiniHost|Infiniscale|QLogic|^MT\d{4}|^localhost\b|^HCA-\d", re.IGNORECASE
)
_HOST_AND_DEVICE = re.compile(r"([\w.-]+)(?: +(\S+))?")
_ADAPTER = re.compile(
    r"\bHCA|\bmlx\d|\bqib\d|\bmthca\d|\bib[pso]?\d|ConnectX|InfiniHost|Aggregation Node", re.IGNORECASE
)


def sounds_like_an_adapter(description: str) -> bool:
    return not description.startswith("MF0;") and bool(_ADAPTER.search(description.partition(" ")[2] or ""))


def name_nodes(nodes: Iterable[Node], chosen: Mapping[int, str], owners: Mapping[int, Name]) -> dict[Node, Name]:
    """`chosen` is a node-name-map. `owners` has, by port GUID, the adapters that hosts have said are theirs."""
    names: dict[Node, Name] = {}
    switches: list[Node] = []
    for node in nodes:
        description = (chosen and (chosen.get(node.guid) or chosen.get(node.port_guid))) or node.description.strip()
        if node.is_switch:
            switches.append(node)
            names[node] = (_switch_name(description), "")
        else:
            names[node] = owners.get(node.port_guid) or _adapter_name(node, description)
    uses = Counter(names[switch] for switch in switches)
    for switch in switches:
        if not names[switch][0] or uses[names[switch]] > 1:
            names[switch] = (f"{names[switch][0] or 'switch'} {_address(switch)}".strip(), "")
    return names


def _switch_name(description: str) -> str:
    if managed := _MANAGED.match(description):
        return managed[1] + managed[2]
    return "" if _AS_SHIPPED.search(description) else " ".join(description.split())


def _adapter_name(node: Node, description: str) -> Name:
    if not _AS_SHIPPED.search(description) and (match := _HOST_AND_DEVICE.match(description)):
        return (match[1], match[2] or "") if match.end() == len(description) else (description, "")
    return f"adapter {_address(node) or '(unnamed)'}", ""


def _address(node: Node) -> str:
    guid = node.guid or node.port_guid
    return f"{guid:#018x}" if guid else f"at LID {node.lid}" if node.lid else ""
