"""Inputs for every part of the reports."""

from ibdoctor.capture.local import collect
from tests.history.story import CABLE, DOWN, HOUR, UP, Story
from tests.lab.nodes import Node
from tests.lab.topologies import three_levels, two_levels
from tests.probe.simulation import Simulation, names

MARKUP = "<img/src=x/onerror=alert(1)></script><script>alert(2)</script>"


def small_fabric():
    topology = two_levels(leaves=8, hosts_per_leaf=18, spines=4, cables_per_spine=4)
    topology.set_rate("node043", 1, "1xEDR")
    topology.set_rate("leaf06", 27, "1xEDR")
    topology.set_rate("node130", 1, "4xSDR")
    return topology


def large_fabric(pods):
    """324 hosts in each pod."""
    topology = three_levels(pods)
    topology.set_rate("node400", 1, "1xEDR")
    topology.set_rate("agg02-07", 20, "4xSDR")
    return topology


def hostile_fabric(description):
    """The faulty link's host and switch both have this description."""
    topology = two_levels()
    topology.devices["node006"].description = topology.devices["leaf02"].description = description
    topology.set_rate("node006", 1, "1xEDR")
    return topology.ibnetdiscover()


def nodes(folder, size):
    """One node has a narrow slot, one old firmware and one no link."""
    made = [Node(folder / f"vega{number:02}") for number in range(1, size + 1)]
    made[1].pci(current_link_width=4)
    made[2].adapter(fw_ver="20.31.1014")
    made[3].unplug()
    return made


def collected(node):
    with collect(root=node.root).open() as stream:
        return stream.read().decode()


def one_slow_node(size=8):
    def answer(*pair):
        return {"bandwidth": f"passed: {24 if 'n0003' in pair else 97} Gb/s"}

    return Simulation("bandwidth", names(size), answer)


def failing_cable(path):
    with Story(path, CABLE) as story:
        story.sample(0).run(HOUR).run(HOUR // 4, SymbolErrorCounter=40).run(HOUR // 4, SymbolErrorCounter=160)
        story.run(300, **DOWN).run(HOUR // 2, SymbolErrorCounter=90, **UP)
        return story.diagnosis()
