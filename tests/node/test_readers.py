import json

import pytest

from ibdoctor.model.evidence import value_of
from ibdoctor.model.hardware import LinkLayer, PortState
from ibdoctor.model.rates import Speed
from ibdoctor.model.system import BootOptions, LoadedModules
from tests.node.outputs import ibstat, mlxlink, on
from tests.support import diagnosis_of, fires, silent


def host_of(*texts):
    (host,) = diagnosis_of(*texts).cluster.hosts
    return host


def only_port(*texts):
    ((_, port),) = host_of(*texts).ports()
    return port


@pytest.mark.parametrize(
    "text",
    [
        "link mlx5_0/1 subnet_prefix fe80:0000:0000:0000 lid 9 sm_lid 1 lmc 0 state INIT physical_state LINK_UP",
        "link mlx5_0/1 subnet_prefix fe80:0000:0000:0000 lid 9 sm_lid 1 lmc 0 state\nINIT physical_state LINK_UP",
        '[{"ifindex":0,"ifname":"mlx5_0","port":1,"lid":9,"sm_lid":1,"state":"INIT","physical_state":"LINK_UP"}]',
        "# Port info: Lid 9 port 1\nLinkState:.......Initialize\nPhysLinkState:...LinkUp",
    ],
)
def test_port_state_in_each_form(text):
    port = only_port(text)
    assert (port.state.value, port.lid.value, port.is_ethernet) == (PortState.INIT, 9, False)


def test_rdma_link_without_a_lid_is_ethernet():
    assert only_port("link rocep1s0/1 state DOWN physical_state DISABLED netdev enp1s0").is_ethernet


@pytest.mark.parametrize(
    ("lines", "speed"),
    [
        ("LinkSpeedExtActive:...53.125 Gbps", Speed.HDR),
        ("LinkSpeedExtActive:...No Extended Speed", Speed.QDR),
        ("# MLNX ext Port info: Lid 9 port 1\nLinkSpeedActive:...0x01", Speed.FDR10),
    ],
)
def test_portinfo_speed(lines, speed):
    assert only_port(f"LinkWidthActive:...4X\nLinkSpeedActive:...10.0 Gbps\n{lines}").speed.value is speed


@pytest.mark.parametrize("indent", [None, 2])
def test_mlxlink_json(indent):
    output = {
        "Operational Info": {"State": "Active", "Speed": "IB-NDR", "Width": "4x"},
        "Supported Info": {"Supported Cable Speed (Ext.)": {"mask": "0xc0", "values": ["NDR", "HDR"]}},
        "Physical Counters and BER Info": {"Symbol BER": "15E-255", "Raw Physical BER": "1E-7"},
    }
    port = only_port(json.dumps({"result": {"output": output}}, indent=indent))
    assert (port.rate.value, port.cable.speeds.value, port.error_rate.value) == (400, {Speed.NDR, Speed.HDR}, 15e-255)


@pytest.mark.parametrize(
    "text",
    [
        "ib0: flags=4163<UP,BROADCAST,RUNNING,MULTICAST>  mtu 2044\n  inet 10.7.0.5  netmask 255.255.0.0",
        "ib0  Link encap:InfiniBand\n  inet addr:10.7.0.5  Bcast:10.7.255.255  Mask:255.255.0.0\n  UP BROADCAST RUNNING MULTICAST  MTU:2044",
        on("cn1", "ip -br addr", "lo   UNKNOWN  127.0.0.1/8\nib0  UP  10.7.0.5/16 fe80::1/64"),
        '[{"ifname":"ib0","flags":["UP","LOWER_UP"],"link_type":"infiniband","addr_info":[{"family":"inet","local":"10.7.0.5","prefixlen":16}]}]',
    ],
)
def test_an_interface_in_each_form(text):
    (interface,) = host_of(text).interfaces
    assert (interface.name, interface.carrier.value, str(*interface.addresses.value)) == ("ib0", True, "10.7.0.5/16")


def test_ibdev2netdev_ties_names_together():
    host = host_of(
        "0000:5e:00.0 mlx5_3 (MT4123 - MCX653105A-HDAT) ConnectX-6 VPI fw 20.39.1002 port 1 (ACTIVE) ==> ib2 (Up)"
    )
    adapter, port = host.port_under("ib2")
    assert (adapter.name, adapter.pci_address, adapter.firmware.value) == ("mlx5_3", "0000:5e:00.0", "20.39.1002")
    assert port.is_active


def test_mst_status_ties_an_mst_device_to_its_name():
    rows = "".join(f"ConnectX5(rev:0)  /dev/mst/mt4119_pciconf{n}  {n}e:00.0  mlx5_{n}  net-ib{n}  0\n" for n in (0, 1))
    link = on("cn1", "mlxlink -d /dev/mst/mt4119_pciconf1", mlxlink())
    host = host_of(on("cn1", "mst status -v", rows), link)
    assert [(each.name, len(each.ports)) for each in host.adapters] == [("mlx5_0", 0), ("mlx5_1", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "driver: mlx5_core[ib_ipoib]\nfirmware-version: 16.35.2000 (MT_0000000010)\nbus-info: 0000:5e:00.0",
        "Image type: FS4\nFW Version: 16.35.3006\nFW Version(Running): 16.35.2000\nPSID: MT_0000000010",
        "Device Type: ConnectX5\nPSID: MT_0000000010\nPCI Device Name: 0000:5e:00.0\nFW  16.35.3006  N/A\nFW (Running)  16.35.2000  N/A",
        '<Device pciName="0000:5e:00.0" type="ConnectX5" psid="MT_0000000010">\n<Versions>\n<FW current="16.35.2000" available="N/A"/>',
    ],
)
def test_the_running_firmware_in_each_form(text):
    (adapter,) = host_of(text).adapters
    assert (adapter.firmware.value, adapter.board_id.value) == ("16.35.2000", "MT_0000000010")


def test_newer_firmware_is_only_noted():
    text = "Device Type: ConnectX5\nPCI Device Name: 0000:5e:00.0\nFW  16.35.2000  {}"
    assert not fires("adapter.firmware-available", text.format("16.35.3006")).is_alarm
    silent("adapter.firmware-available", text.format("16.35.2000"))


def test_mlxconfig_with_three_columns():
    port = only_port("*  LINK_TYPE_P2   IB(1)   ETH(2)   IB(1)")
    assert (port.number, value_of(port.link_layer), value_of(port.next_link_layer)) == (
        2,
        LinkLayer.ETHERNET,
        LinkLayer.INFINIBAND,
    )


def test_mlxcables():
    port = only_port(ibstat(), "Cable name    : mt4119_pciconf0_cable_0\nPart number   : MCP1600-E002E30")
    assert port.cable.part.value == "MCP1600-E002E30"


def test_ibv_devices():
    host = host_of("    device    node GUID\n    ------    ----------------\n    mlx5_0    0c42a10300b10000")
    assert [(each.name, each.guid.value) for each in host.adapters] == [("mlx5_0", 0x0C42A10300B10000)]


def test_proc_modules():
    rows = "mlx5_ib 466944 0 - Live 0xffffffffc0a00000 (OE)\nib_core 434176 1 mlx5_ib, Live 0xffffffffc0900000\n"
    loaded = host_of(on("cn1", "cat /proc/modules", rows)).latest(LoadedModules)
    assert (loaded.lacks("ib_umad"), loaded.lacks("mlx5_ib")) == (True, False)


def test_the_kernels_command_line():
    assert "iommu=pt" in host_of("BOOT_IMAGE=/vmlinuz ro intel_iommu=on iommu=pt").latest(BootOptions).options


@pytest.mark.parametrize(
    "text",
    [
        ibstat(),
        "hca_id: mlx5_0\ntransport: InfiniBand (0)\nport: 1\nstate: PORT_ACTIVE (4)\nsm_lid: 1\nport_lid: 7\nlink_layer: InfiniBand",
        "Infiniband device 'mlx5_0' port 1 status:\nbase lid: 0x7\nsm lid: 0x1\nstate: 4: ACTIVE\nphys state: 5: LinkUp\nlink_layer: InfiniBand",
    ],
)
def test_output_run_together_into_one_line(text):
    port = only_port("This is what I get: " + " ".join(text.split()))
    assert (port.device, port.number, port.lid.value, port.is_active) == ("mlx5_0", 1, 7, True)
    assert port.link_layer.value is LinkLayer.INFINIBAND
