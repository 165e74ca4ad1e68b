"""Fabrics for the simulator, and for text that needs no simulator."""

from dataclasses import dataclass, field

CONNECTX_5, SWITCH_IB_2 = 0x1017, 0xCF08


@dataclass
class Device:
    guid: int
    port_count: int
    is_switch: bool
    description: str
    device_id: int
    cables: dict = field(default_factory=dict)
    """By port: the peer, its port, and the rate that this end enables."""


class Topology:
    def __init__(self, rate="4xEDR"):
        self.rate = rate
        self.devices = {}

    def switch(self, name, ports, device_id=SWITCH_IB_2):
        self.devices[name] = Device(0x7CFE900300000000 + 16 * (len(self.devices) + 1), ports, True, name, device_id)
        return name

    def host(self, name, description=None, device_id=CONNECTX_5):
        guid = 0x0002C90300000000 + 16 * (len(self.devices) + 1)
        self.devices[name] = Device(guid, 1, False, description or f"{name} mlx5_0", device_id)
        return name

    def link(self, one, port, other, other_port, rate=None):
        self.devices[one].cables[port] = (other, other_port, rate or self.rate)
        self.devices[other].cables[other_port] = (one, port, rate or self.rate)

    def cut(self, name, port):
        """Returns the other end."""
        peer, peer_port, _ = self.devices[name].cables.pop(port)
        del self.devices[peer].cables[peer_port]
        return peer, peer_port

    def remove(self, name):
        for port in list(self.devices[name].cables):
            self.cut(name, port)

    def set_rate(self, name, port, rate):
        self.link(name, port, *self.cut(name, port), rate)

    def swap(self, one, other):
        """Exchanges the far ends of the cables on two ports."""
        first, second = self.cut(*one), self.cut(*other)
        self.link(*one, *second)
        self.link(*other, *first)

    def port_guid(self, host):
        return self.devices[host].guid + 1

    def cables(self):
        """Each as the set of its two ends."""
        return {
            frozenset({(name, port), (peer, peer_port)})
            for name, device in self.devices.items()
            for port, (peer, peer_port, _) in device.cables.items()
        }

    def net_file(self):
        lines = []
        for name, device in sorted(self.devices.items(), key=lambda item: item[1].is_switch):
            lines += ["vendid=0x2c9", f"devid={device.device_id:#x}"]
            if device.is_switch:
                title = f'Switch\t{device.port_count} "{name}"\t# "{device.description}" enhanced port 0 lid 0 lmc 0'
                lines += [f"switchguid={device.guid:#x}", title]
            else:
                lines += [f"caguid={device.guid:#x}", f'Ca\t{device.port_count} "{name}"\t# "{device.description}"']
            own = "" if device.is_switch else "lid 0 lmc 0 "
            for port, (peer, peer_port, rate) in sorted(device.cables.items()):
                lines.append(f'[{port}]\t"{peer}"[{peer_port}]\t# {own}"{peer}" lid 0 {rate}')
            lines.append("")
        return "\n".join(lines) + "\n"

    def ibnetdiscover(self):
        """What the tool would print, with LIDs in the order that the devices were added."""
        lids = {name: lid for lid, name in enumerate(self.devices, 1)}
        lines = []
        for name, device in sorted(self.devices.items(), key=lambda item: not item[1].is_switch):
            kind, lid = ("Switch", f" base port 0 lid {lids[name]} lmc 0") if device.is_switch else ("Ca", "")
            title = f'{kind}\t{device.port_count} {self._id(name)}\t\t# "{device.description}"{lid}'
            lines += ["", f"devid={device.device_id:#x}", title] if device.cables else []
            own = "" if device.is_switch else f"lid {lids[name]} lmc 0 "
            for port, (peer, peer_port, rate) in sorted(device.cables.items()):
                far = f'{self._id(peer)}{self._port(peer, peer_port)}\t\t# {own}"{self.devices[peer].description}"'
                lines.append(f"{self._port(name, port)}\t{far} lid {lids[peer]} {rate}")
        return "\n".join(lines) + "\n"

    def _id(self, name):
        return f'"{"S" if self.devices[name].is_switch else "H"}-{self.devices[name].guid:016x}"'

    def _port(self, name, port):
        return f"[{port}]" if self.devices[name].is_switch else f"[{port}]({self.port_guid(name):x}) "


def two_levels(leaves=4, hosts_per_leaf=4, spines=2, cables_per_spine=2, spare_ports=0, rate="4xEDR"):
    """Hosts node001 and up on each leaf's first ports, and its uplinks on the next."""
    topology = Topology(rate)
    tops = [topology.switch(f"spine{n + 1:02}", leaves * cables_per_spine + spare_ports) for n in range(spines)]
    for index in range(leaves):
        leaf = _leaf(topology, index, hosts_per_leaf, hosts_per_leaf + spines * cables_per_spine + spare_ports)
        _join(topology, leaf, hosts_per_leaf, tops, cables_per_spine)
    return topology


def three_levels(pods, half=18, rate="4xEDR"):
    """Switches of 2 * `half` ports, and `half` squared hosts in each pod."""
    topology = Topology(rate)
    per_core = max(each for each in range(1, half + 1) if half % each == 0 and each * pods <= 2 * half)
    cores = [
        [topology.switch(f"core{plane + 1:02}-{n + 1:02}", 2 * half) for n in range(half // per_core)]
        for plane in range(half)
    ]
    for pod in range(pods):
        middle = [topology.switch(f"agg{pod + 1:02}-{plane + 1:02}", 2 * half) for plane in range(half)]
        for index in range(pod * half, (pod + 1) * half):
            _join(topology, _leaf(topology, index, half, 2 * half), half, middle, 1)
        for switch, plane in zip(middle, cores, strict=True):
            _join(topology, switch, half, plane, per_core)
    return topology


def _leaf(topology, index, hosts, ports):
    leaf = topology.switch(f"leaf{index + 1:02}", ports)
    for port in range(1, hosts + 1):
        topology.link(topology.host(f"node{index * hosts + port:03}"), 1, leaf, port)
    return leaf


def _join(topology, lower, ports_below, uppers, cables_each):
    for port, upper in enumerate((upper for upper in uppers for _ in range(cables_each)), ports_below + 1):
        topology.link(lower, port, upper, len(topology.devices[upper].cables) + 1)
