import pytest

from ibdoctor.model.documents import Standing
from tests.paste.reports import each_line, ibstatus
from tests.support import diagnosis_of, finding, fires

NARROW = ibstatus("0c42:a103:00bb:0020", "25 Gb/sec (1X EDR)")
RULE = "-" * 15


def hosts_of(*texts):
    return {host.name: host for host in diagnosis_of(*texts).cluster.hosts}


@pytest.mark.parametrize(
    "introduction",
    [
        "[root@cn02 ~]# ibstatus",
        "admin@cn02:/tmp$ sudo /usr/sbin/ibstatus",
        "(base) admin@cn02:~$ ibstatus",
        "cn02:~ # ibstatus",
        "[root@head ~]# ssh cn02 ibstatus",
        "On cn02:",
        "=== cn02 ===",
        "cn02:",
        f"{RULE}\ncn02\n{RULE}",
    ],
)
def test_output_goes_to_the_host_that_introduces_it(introduction):
    assert fires("link.width-degraded", "[root@cn01 ~]# ibstatus", ibstatus(), introduction, NARROW).hosts == ("cn02",)


def test_interleaved_clush_output():
    pairs = zip(each_line("cn01: ", ibstatus()).splitlines(), each_line("cn02: ", NARROW).splitlines(), strict=True)
    assert fires("link.width-degraded", *(line for pair in pairs for line in pair)).hosts == ("cn02",)


@pytest.mark.parametrize("header", [f"{RULE}\ncn[01-03] (3)\n{RULE}", f"{RULE}-\ncn[01-03]\n{RULE}-"])
def test_gathered_output_belongs_to_every_host_of_its_header(header):
    found = fires("partition.not-member", header, "ib0.8003: P_Key 0x8003 is not found")
    assert found.hosts == ("cn01", "cn02", "cn03")
    assert "cn[01-03]" in found.summary


def test_field_and_device_names_are_not_hosts():
    assert list(hosts_of("hca_id: mlx5_0", "ib0: mtu > 2044 will cause multicast packet drops.", "mlx5_0: ready")) == [
        "this node"
    ]


def test_the_same_device_with_another_guid_is_another_host():
    assert len(hosts_of(ibstatus(), NARROW)) == 2


def test_a_port_guid_unrelated_to_its_node_guid_is_still_one_host():
    assert len(hosts_of("hca_id: mlx5_0", "node_guid: 0015:5dff:fe33:0001", ibstatus())) == 1


def test_unnamed_output_joins_the_host_with_its_guid():
    hosts = hosts_of(NARROW, "[root@cn01 ~]# ibstatus", ibstatus(), "[root@cn02 ~]# ibstatus", NARROW)
    assert sorted(hosts) == ["cn01", "cn02"]


def test_unnamed_output_that_fits_two_hosts_stays_apart():
    hosts = hosts_of(
        "ib0: P_Key 0x8003 is not found", "[root@cn01 ~]# ibstatus", ibstatus(), "[root@cn02 ~]# ibstatus", NARROW
    )
    assert sorted(hosts) == ["cn01", "cn02", "this node"]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("Good node:", "Bad node:"),
        ("On a working host:", "On the non-working host:"),
        ("Here is a node that works:", "And the node that fails:"),
    ],
)
def test_labels_say_which_host_works(good, bad):
    hosts = hosts_of(good, "[root@cn01 ~]# ibstatus", ibstatus(), bad, NARROW)
    assert [host.standing for host in hosts.values()] == [Standing.WORKING, Standing.FAILING]
    assert "cn01" in hosts


def test_a_short_name_and_its_full_name_are_one_host():
    assert list(
        hosts_of(
            "[root@cn01 ~]# ibstatus", ibstatus(), "Mar  4 10:00:01 cn01.hpc kernel: ib0: P_Key 0x8003 is not found"
        )
    ) == ["cn01"]


def test_a_later_reading_of_a_port_wins_and_the_earlier_is_kept():
    repaired = ibstatus("0c42:a103:00bb:0020")
    diagnosis = diagnosis_of("[root@cn02 ~]# ibstatus", NARROW, "[root@cn02 ~]# ibstatus", repaired)
    (port,) = diagnosis.cluster.hosts[0].adapters[0].ports
    assert (port.lanes.value, port.earlier[0].lanes.value) == (4, 1)


def test_a_message_in_a_grep_command_is_not_a_message():
    assert not diagnosis_of("[root@cn01 ~]# dmesg | grep 'P_Key 0x8003 is not found'").findings


@pytest.mark.parametrize("prefix", ["cn42: ", "3: "])
def test_a_prefix_on_every_line_hides_neither_sentences_nor_inner_hosts(prefix):
    lines = ("The job hangs at once.", "g1:1:2 [0] NCCL INFO Bootstrap : Using ib0:fe80::1%ib0<0>")
    assert fires("nccl.wrong-interface", *(prefix + line for line in lines)).hosts == ("g1",)


@pytest.mark.parametrize(
    ("command", "header", "indent"),
    [("ansible gpu -b -m shell -a '{}'", "{} | CHANGED | rc=0 >>", ""), ("salt 'gpu*' cmd.run '{}'", "{}:", "    ")],
    ids=["ansible", "salt"],
)
def test_a_configuration_manager_s_answers(command, header, indent):
    rows = ["$ " + command.format("cat /sys/class/infiniband/mlx5_0/ports/1/rate")]
    for host, rate in (("gpu1", "200 Gb/sec (4X HDR)"), ("zephyr", "50 Gb/sec (1X HDR)")):
        rows += (header.format(host), indent + rate)
    assert finding(diagnosis_of("\n".join(rows)), "link.width-degraded").hosts == ("zephyr",)


def test_a_host_that_ansible_did_not_reach():
    assert [gap.hosts for gap in diagnosis_of("gpu3 | UNREACHABLE! => {").not_checked] == [("gpu3",)]
