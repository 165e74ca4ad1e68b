"""Writes a sweep down. docs/fabric.md describes the format, and readers/fabric/sweep.py reads it."""

from collections.abc import Iterator, Sequence
from functools import cache

from ibdoctor.capture.fabric.administration import Groups
from ibdoctor.capture.fabric.attributes import LinkBits, status_of
from ibdoctor.capture.fabric.counters import NAMES_BY_WIDTH
from ibdoctor.capture.fabric.found import NO_FDR10, Found
from ibdoctor.capture.fabric.umad import LocalPort
from ibdoctor.model.fabric import Trouble
from ibdoctor.model.hardware import PortState
from ibdoctor.model.rates import MTU_BY_CODE, RATE_BY_CODE, Speed
from ibdoctor.model.subnet import ManagerState
from ibdoctor.model.sweeping import SWEEP_FORMAT


def sweep_text(port: LocalPort, nodes: Sequence[Found], groups: Groups) -> str:
    lines = [f"sweep format={SWEEP_FORMAT} from={port.label} prefix={port.prefix:#018x} sm-lid={port.sm_lid}"]
    for partition, codes in groups.items():
        group = f"mtu={MTU_BY_CODE.get(codes[0], 0)} rate={RATE_BY_CODE.get(codes[1], 0):g}" if codes else "none"
        lines.append(f"group {partition:#06x} {group}")
    names = [_description(node).partition(" ")[0] or "?" for node in nodes]
    for node, name in zip(nodes, names, strict=True):
        lines.append(_heading(node))
        peers, generations, fdr10 = node.peers, node.speed_generations, node.fdr10
        for number, bits in node.bits.items():
            status = _status(bits, generations, fdr10.get(number, NO_FDR10))
            if peer := peers.get(number):
                far = peer[0].number
                lines.append(f"port {number} of {name} to port {peer[1]} of {names[far]} (node {far}) {status}")
            else:
                lines.append(f"port {number} of {name} {status}")
        lines += _facts(node)
        lines += _troubles(node, is_alone=len(nodes) == 1)
    return "\n".join(lines) + "\n"


def _description(node: Found) -> str:
    text = (node.description or b"").decode(errors="replace")
    return text if text.isprintable() else "".join(each if each.isprintable() else "?" for each in text)


def _heading(node: Found) -> str:
    return (
        f"{node.kind.value} {node.number} guid={node.guid:#018x} port-guid={node.port_guid:#018x} lid={node.lid} "
        f"lmc={node.lmc} sm-lid={node.sm_lid} device={node.device_id:#06x} ports={node.port_count} "
        f'"{_description(node)}"'
    )


@cache
def _status(bits: LinkBits, generations: int, fdr10: tuple[int, ...]) -> str:
    status = status_of(bits, generations, fdr10)
    states = "/".join(each.name if each else "UNKNOWN" for each in (status.state, status.physical))
    if status.state is PortState.DOWN:
        return states
    return (
        f"{states} {status.lanes}X {status.speed.name if status.speed else 'UNKNOWN'} mtu={status.mtu} "
        f"enabled={_modes(status.enabled_lanes, status.enabled_speeds)} "
        f"supported={_modes(status.supported_lanes, status.supported_speeds)}"
    )


def _modes(lanes: frozenset[int], speeds: frozenset[Speed]) -> str:
    return ",".join([*(f"{each}X" for each in sorted(lanes)), *(each.name for each in sorted(speeds))])


def _facts(node: Found) -> Iterator[str]:
    if node.pkeys is not None:
        yield "pkeys " + " ".join(f"{key:#06x}" for key in node.pkeys)
    if node.firmware:
        yield f"firmware {node.firmware}"
    if node.advertises_manager:
        yield f"manager {'SILENT' if node.manager_state is None else ManagerState(node.manager_state).name}"
    for tally in node.tallies:
        yield f"counters time={tally.time:.3f} bits={64 if tally.wide else 32}"
        names = NAMES_BY_WIDTH[tally.wide]
        for port, counts in tally.by_port.items():
            yield f"counted {port} " + " ".join([f"{name}={n}" for name, n in zip(names, counts, strict=True) if n])


def _troubles(node: Found, *, is_alone: bool) -> Iterator[str]:
    for port in node.silent_ports() if len(node.peers) < len(node.bits) else ():
        # A manager has configured the port, so something behind it answers to the manager's key.
        is_locked = (is_alone or (node.demands_key and not node.key)) and node.status(port).state is PortState.ACTIVE
        trouble = Trouble.LOCKED if is_locked else Trouble.SILENT
        yield f"{trouble.value} {port} has a link, and nothing behind it answers"
    for port, (lost, sent) in node.lossy.items():
        yield f"{Trouble.LOSSY.value} {port} lost {lost} of {sent} management packets"
    if not node.is_read:
        yield f"{Trouble.STOPPED.value} 0 gave its GUID, and then stopped answering"
    elif node.is_uncounted:
        yield f"{Trouble.UNCOUNTED.value} 0 did not answer counter queries at LID {node.lid}"
