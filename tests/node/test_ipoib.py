import pytest

from tests.node.outputs import GUID, ibstat, ip, on, port
from tests.support import alarms, comes_first, diagnosis_of, faults, fires, silent

PING = "The nodes cannot ping each other."
PEER = GUID + 0x500
JOIN = "ib0: multicast join failed for ff12:401b:{}:0000:0000:0000:ffff:ffff, status {}"


def groups(pkey="ffff", mtu="0x84", rate="0x83"):
    return (
        f"MCMemberRecord group dump:\n\t\tMGID....ff12:401b:{pkey}::ffff:ffff\n\t\tMtu.....{mtu}\n\t\tRate....{rate}\n"
    )


def pkeys(*keys):
    return f"   0: {' '.join(keys)} 0x0000\n128 pkeys capacity for this port\n"


@pytest.mark.parametrize("interface", [ip(flags="", address=""), ip(address="")])
def test_an_unconfigured_interface_needs_a_complaint(interface):
    listing = on("cn1", "ip addr", interface)
    comes_first("ipoib.not-configured", PING, listing)
    assert faults(diagnosis_of(listing)) == []


def test_a_listing_of_links_does_not_show_addresses():
    silent("ipoib.not-configured", PING, on("cn1", "ip -d link", ip(address="")))


def test_a_child_on_a_parent_that_is_down():
    comes_first("ipoib.parent-down", ip("ib0.8001@ib0", "NO-CARRIER,UP,M-DOWN"))
    silent("ipoib.parent-down", ip(), ip("ib0.8001@ib0"))
    silent("ipoib.parent-down", ip("net1@if7", "UP,LOWER_UP,M-DOWN"))


def test_a_child_above_its_parents_mtu():
    comes_first("ipoib.mtu-mismatch", PING, ip(), ip("ib0.8001@ib0", mtu=4092, address="10.8.0.5/16"))


def test_two_interfaces_in_one_subnet():
    second = {"name": "ib1", "guid": GUID + 2}
    comes_first("ipoib.arp-flux", PING, ip(), ip(address="10.7.0.6/16", **second))
    silent("ipoib.arp-flux", PING, ip(), ip(address="10.8.0.6/16", **second))
    silent("ipoib.arp-flux", ip(), ip(address="10.7.0.6/16", **second))


@pytest.mark.parametrize(
    ("mtu", "first"), [(65520, ["ipoib.mode-mismatch"]), (4092, ["ipoib.mtu-mismatch"]), (2044, [])]
)
def test_peers_that_differ(mtu, first):
    peers = on("cn1", "ip a", ip()), on("cn2", "ip a", ip(mtu=mtu, address="10.7.0.6/16", guid=PEER))
    assert [each.id for each in diagnosis_of(PING, *peers).findings if not each.candidate][:1] == first
    assert alarms(diagnosis_of(*peers)) == []


def test_connected_mode_is_refused():
    write = on("cn1", "echo connected > /sys/class/net/ib0/mode", "-bash: echo: write error: Invalid argument")
    comes_first("ipoib.connected-mode-unavailable", write)
    fires("ipoib.connected-mode-unavailable", "CONNECTED_MODE=yes", ibstat(), ip())
    silent("ipoib.connected-mode-unavailable", "CONNECTED_MODE=yes", ibstat(), ip(mtu=65520))


def test_a_key_that_the_port_lacks():
    refused = JOIN.format("8004", -22)
    comes_first("partition.not-member", ibstat(), refused, pkeys("0xffff"), confidence="proven")
    silent("partition.not-member", ibstat(), refused, pkeys("0xffff", "0x8004"))


def test_a_port_slower_than_the_group():
    listing = on("cn1", "saquery -g", groups(rate="0x91"))
    comes_first("ipoib.group-rate", ibstat(), JOIN.format("ffff", -22), listing, confidence="proven")
    silent("ipoib.group-rate", ibstat(port(rate=200)), JOIN.format("ffff", -22), listing)


def test_a_group_with_a_larger_mtu():
    devinfo = "hca_id: mlx5_0\n\tport: 1\n\t\tstate: PORT_ACTIVE (4)\n\t\tactive_mtu: 2048 (4)\n"
    comes_first("ipoib.group-mtu", devinfo, JOIN.format("ffff", -22), groups(mtu="0x85"))
    silent("ipoib.group-mtu", devinfo, JOIN.format("ffff", -22), groups())


def test_a_partition_without_a_group():
    comes_first("ipoib.group-missing", JOIN.format("ffff", -22), on("cn1", "saquery -g", groups("8002")))
    comes_first("ipoib.group-missing", JOIN.format("8002", -22), "Storage=0x2 : ALL=full;")
    silent("ipoib.group-missing", JOIN.format("8002", -22), "Storage=0x2, ipoib : ALL=full;")


def test_an_unanswered_join_is_no_refusal():
    assert "partition.not-member" not in faults(diagnosis_of(JOIN.format("ffff", -110)))
    fires("sm.unstable", JOIN.format("ffff", -110))


def test_a_join_that_worked_later_is_past():
    assert (
        faults(diagnosis_of(JOIN.format("ffff", -22), "IPv6: ADDRCONF(NETDEV_CHANGE): ib0: link becomes ready")) == []
    )


def test_no_carrier_on_an_active_port():
    fires("ipoib.join-refused", ibstat(), ip(flags="NO-CARRIER,UP"))
    silent("ipoib.join-refused", ibstat(), ip())


def test_two_limited_members():
    def both(key):
        return on("cn1", "smpquery -D pkeys 0", pkeys("0x7fff")), on("cn2", "smpquery -D pkeys 0", pkeys(key))

    comes_first("partition.limited-member", *both("0x7fff"))
    silent("partition.limited-member", *both("0xffff"))


@pytest.mark.parametrize(("lid", "sm", "is_split"), [(8, 2, True), (7, 1, True), (8, 1, False)])
def test_hosts_under_different_managers(lid, sm, is_split):
    hosts = on("cn1", "ibstat", ibstat()), on("cn2", "ibstat", ibstat(port(lid=lid, sm=sm, guid=PEER), guid=PEER))
    assert ("subnet.split" in faults(diagnosis_of(PING, *hosts))) is is_split
    assert faults(diagnosis_of(*hosts)) == []


def test_no_carrier_with_no_word_on_the_port():
    assert {"link.down", "sm.missing"} <= set(faults(diagnosis_of(PING, ip(flags="NO-CARRIER,UP"))))
    child = diagnosis_of(PING, ip(), ip("ib0.8001@ib0", "NO-CARRIER,UP", address="10.8.0.5/16", pkey="80:01"))
    assert faults(child)[:2] == ["ipoib.join-refused", "partition.not-member"]
