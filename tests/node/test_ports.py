import pytest

from tests.node.outputs import GUID, down, ibstat, ip, lspci, mlxlink, on, port
from tests.support import alarms, comes_first, diagnosis_of, faults, fires, silent

SECOND = GUID + 0x100
ETHERNET = ibstat(port(layer="Ethernet"))
UMAD = "ibwarn: [71] mad_rpc_open_port: can't open UMAD port ((null):0)"


def test_the_only_port_is_down():
    comes_first("link.down", ibstat(down()), confidence="proven")


@pytest.mark.parametrize(
    "spare",
    [down(guid=SECOND), down(physical="Disabled", guid=SECOND), down(layer="Ethernet"), port(layer="Ethernet")],
)
def test_a_spare_or_ethernet_port_is_no_fault(spare):
    assert faults(diagnosis_of(ibstat(), ibstat(spare, name="mlx5_1", guid=SECOND))) == []


def test_a_spare_port_is_explained():
    fires("link.unused", ibstat(port(), down(2)))
    silent("link.unused", ibstat())


def test_a_second_port_counts_once_the_author_complains():
    comes_first("link.down", "The link stays down on port 2.", ibstat(port(), down(2)), confidence="likely")


def test_a_port_that_keeps_its_lid_was_once_up():
    fires("link.down", ibstat(port(), down(2, lid=9, sm=1), name="mlx4_0", part=4099))


def test_state_lines_alone_are_read():
    comes_first("link.down", "State: Down\nPhysical state: Polling")


def test_an_address_on_the_dead_port():
    text = on("cn1", "ibstat", ibstat(port(), down(2))) + on(
        "cn1", "ip addr", ip("ib1", "NO-CARRIER,UP", guid=GUID + 2)
    )
    comes_first("ipoib.wrong-port", text)
    silent("ipoib.wrong-port", ibstat(port(), down(2)), ip())


def test_disabled_precedes_down():
    comes_first("link.disabled", ibstat(down(physical="Disabled"), name="mlx4_0", part=4099), confidence="proven")
    silent("link.disabled", ibstat(down()))


def test_an_empty_cage_precedes_disabled():
    unplugged = "mlx5_core 0000:5e:00.0: Port module event: module 0, Cable unplugged"
    comes_first("cable.unplugged", ibstat(down(physical="Disabled")), unplugged)
    silent("cable.unplugged", ibstat(down()), unplugged, unplugged.replace("unplugged", "plugged"))
    assert faults(diagnosis_of(ibstat(), unplugged)) == []


def test_the_firmwares_reason_comes_first():
    comes_first("cable.unsupported", ibstat(down()), mlxlink("Polling", opcode=1029))


def test_a_spare_ports_opcode_is_no_fault():
    spare = on("cn1", "mlxlink -d mlx5_1", mlxlink("Disable", opcode=1024))
    both = on("cn1", "ibstat", ibstat(), ibstat(down(guid=SECOND), name="mlx5_1", guid=SECOND))
    assert faults(diagnosis_of(both, spare)) == []


def test_a_link_with_no_manager():
    comes_first("sm.missing", ibstat(port(state="Initializing")), confidence="proven")
    silent("sm.missing", ibstat())


def test_mlxlinks_active_does_not_hide_it():
    comes_first("sm.missing", ibstat(port(state="Initializing")), mlxlink())


def test_a_failed_query_on_a_dead_port_blames_the_link():
    assert alarms(diagnosis_of(ibstat(down()), "sminfo: iberror: failed: query")) == ["link.down"]


def test_opensm_on_the_other_port():
    waiting = port(2, state="Initializing")
    comes_first("sm.wrong-port", ibstat(down(mask=0x0251486A), waiting, name="mlx4_0", part=4099))
    comes_first("sm.wrong-port", ibstat(down(), waiting), "Entering DISCOVERING state\nSM port is down")
    silent("sm.wrong-port", ibstat(down(), waiting))


def test_opensms_port_that_came_up_is_past():
    assert faults(diagnosis_of("SM port is down\nSM port is up\nEntering MASTER state")) == []


def test_a_new_adapter_left_out_by_a_running_manager():
    fires("sm.outdated", "The other nodes work fine.", ibstat(port(state="Initializing"), part=4129))
    silent("sm.outdated", ibstat(port(state="Initializing"), part=4129))


def test_virtual_functions():
    comes_first("link.vf-no-guid", ibstat(down(physical="LinkUp", guid=0), part=4124, guid=0))
    comes_first("sm.virtualization-off", ibstat(down(physical="LinkUp"), part=4124))
    idle = ibstat(down(physical="LinkUp", guid=0), name="mlx5_2", part=4124, guid=0)
    assert faults(diagnosis_of(ibstat(part=4123), idle)) == []


def test_the_hosts_policy_holds_a_function_down():
    row = "    vf 0     link/infiniband 00:00 NODE_GUID 11:22:33:44:55:66:77:88, PORT_GUID 11:22:33:44:55:66:77:89, link-state {}, trust off\n"
    comes_first("link.vf-disabled", "In the guest the port is down.", ip() + row.format("disable"))
    silent("link.vf-disabled", "In the guest the port is down.", ip() + row.format("auto"))
    silent("link.vf-disabled", ip() + row.format("disable"))


@pytest.mark.parametrize(
    "need",
    [UMAD, "Error from osm_opensm_bind (0x2A)", 'Cannot find device "ib0"', "I want to use InfiniBand."],
)
@pytest.mark.parametrize(
    "mode", [ETHERNET, lspci(kind="Ethernet"), "Device:  /dev/mst/mt4119_pciconf0\n  LINK_TYPE_P1    ETH(2)"]
)
def test_ethernet_mode_where_infiniband_is_needed(mode, need):
    comes_first("adapter.wrong-port-type", mode, need)


def test_ethernet_mode_alone_is_no_fault():
    assert faults(diagnosis_of(ETHERNET)) == []
    silent("adapter.wrong-port-type", ibstat(), UMAD)


def test_two_ends_in_different_modes():
    ends = on("cn1", "ibstat", ibstat(down())), on("cn2", "ibstat", ibstat(down(layer="Ethernet"), guid=SECOND))
    comes_first("adapter.wrong-port-type", "They are connected back to back.", *ends)


def test_a_change_of_protocol_waits_for_a_reset():
    setting = "  LINK_TYPE_P1    IB(1)"
    assert "mlxfwreset" in fires("adapter.wrong-port-type", ibstat(down(layer="Ethernet")), setting).fix


def test_ethernet_ports_on_an_infiniband_switch():
    dead = ibstat(down(physical="Disabled", layer="Ethernet"))
    comes_first("adapter.wrong-port-type", "The cards go to an SB7800 switch.", dead, confidence="likely")
    assert faults(diagnosis_of(dead)) == []


def test_the_second_half_of_a_socket_direct_adapter():
    half = ibstat(down(physical="LinkUp", guid=SECOND), name="mlx5_1", part=4123, guid=SECOND)
    comes_first("sm.virtualization-off", ibstat(part=4123), half)


def test_grepped_states():
    comes_first("link.down", "state: PORT_DOWN (1)")
    silent("link.down", "state: PORT_ACTIVE (4)\nstate: PORT_DOWN (1)")
