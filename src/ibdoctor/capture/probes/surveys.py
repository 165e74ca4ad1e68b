"""The steps that each node runs alone."""

from collections.abc import Sequence

from ibdoctor.capture.collector import Depth, script
from ibdoctor.capture.probes.steps import Step, header, step
from ibdoctor.capture.probes.trials import NEEDS

# All names on all nodes would be quadratic, and hard on a name server.
_MOST_NAMES_OF_A_NODE = 64


def survey(node: str, patience: int) -> Step:
    return step(node, header("survey"), "survey", ("survey", *NEEDS.values()), patience)


def hardware(node: str, excluded: Sequence[str], patience: int) -> Step:
    return step(node, "", "survey", ("sh", "-c", script(Depth.PORTS, excluded=excluded)), patience)


def lookups(nodes: Sequence[str], patience: int) -> list[Step]:
    """Each node looks up itself and those that follow it, so every name is asked for equally often."""
    count, ring = min(len(nodes), _MOST_NAMES_OF_A_NODE), [*nodes, *nodes]
    return [
        step(node, header("names"), "survey", ("names", *ring[first : first + count]), patience)
        for first, node in enumerate(nodes)
    ]
