"""What is replaced, what is kept, and what stays related."""

import re
from ipaddress import IPv4Address, IPv4Interface

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ibdoctor.model.nodesets import expand
from ibdoctor.redaction.mapping import Mapping
from ibdoctor.redaction.redactor import Redactor, restore

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def redacted(text, mapping=None, **options):
    redactor = Redactor(mapping or Mapping.empty(), **options)
    redactor.learn(text)
    redactor.settle()
    return redactor.redact(text)


@pytest.mark.parametrize(
    ("line", "identifiers"),
    [
        ("[mlopez@orion ~]$ ibstat", "mlopez orion"),
        ("mlopez@orion.physics.uni-x.de:~$ ibstat", "mlopez orion physics uni-x"),
        ("\x1b[01;32mmlopez@orion\x1b[00m:~$ ibstat", "mlopez orion"),
        ("orion:~ # ibstat", "orion"),
        ("Mar  3 10:01:02 Orion kernel: mlx5_core 0000:3b:00.0: Port module event", "Orion"),
        ("2024-03-03T10:01:02+01:00 orion slurmd[812]: error", "orion"),
        ("> vega07: State: Active", "vega"),
        ("[orion:41871] mca: base: components_open", "orion"),
        ("orion:3803:3803 [1] NCCL INFO Bootstrap : Using ib0:10.148.8.71<0>", "orion 10.148.8.71"),
        ("  Local host:   orion", "orion"),
        ("NET/IB : Got completion from peer vega12<37948> with error 12", "vega"),
        ("$ srun hostname | uniq -c\n     12 vega41", "vega"),
        ("Only cn041 is slow.", "cn041"),
        ("filer-ib:/export /projects nfs rw,proto=rdma 0 0", "filer"),
        ("quiet BOOTIF=01-b4-96-91-7a-1c-03", "b4-96 7a-1c"),
        ("mpirun -H orion:4,lyra:4 ./a.out", "orion lyra"),
        ("Linux orion 5.14.0-427.el9.x86_64 #1 SMP", "orion"),
        ("192.168.7.21   orion.lab.acme.com orion-ib", "orion acme 192.168.7.21"),
        ("It fails on vega[01-16] and on vega22.", "vega"),
        ("filer2:/export /home/mlopez nfs4 rw,addr=172.16.0.9", "filer2 mlopez 172.16.0.9"),
        ("### ibdoctor 1 host=orion time=1700000000.000 command=ibstat", "orion"),
        ("[vega10.example.org:4187] and vega11.nvidia.com", "vega example.org"),
        ("write to maria.lopez@acme.com", "maria lopez acme"),
        ('[1] "H-0c42a10300172b90"[1](c42a10300172b90) # "orion HCA-1" lid 6', "orion 172b90"),
        ('Switch 36 "S-0002c903008f8700" # "MF0;hall-b-top:SX6036/U1" lid 1', "hall-b-top 8f8700"),
        ("NodeDescription.........orion mlx5_0", "orion"),
        ("Port Name=orion/U1/P1", "orion"),
        ("node_guid: 0c42:a103:0017:2b90", "0017:2b90"),
        ("ports/1/gids/0:fe80:0000:0000:0000:0c42:a103:0017:2b90", "0c42 0017"),
        ("0000:0000:0c42:a103:0017:2b90", "0c42 0017"),
        ("binding to port GUID 0x2c90300100051", "100051"),
        ("Base MAC:  0c42a1172b90  4", "172b90"),
        ("link/ether 0C:42:A1:17:2B:90 brd ff:ff:ff:ff:ff:ff", "17:2B:90"),
        ("Device Serial Number 0c-42-a1-03-00-17-2b-90", "17-2b-90"),
        ("inet6 fe80::e42:a103:17:2b90/64 scope link", "17:2b90"),
        ("inet6 2a01:4f8:c17:b8f::2/64 scope global", "2a01 b8f"),
        ("GID[  3]: ::ffff:140.221.60.11, RoCE v2", "140.221"),
        ("GID[  3]: 0000:0000:0000:0000:0000:ffff:8cdd:3c0b", "8cdd"),
        ("GID: 00:00:00:00:00:00:00:00:00:00:255:255:140:221:60:11", "140:221"),
        ("nid: 172.16.0.24@o2ib, range 10.4.0.1-10.4.0.9", "172.16.0.24 10.4.0.1 10.4.0.9"),
        ("[SN] Serial number: MT1604K06557", "MT1604K06557"),
        ('"Vendor Serial Number" : "CWJH05025502589",', "CWJH05025502589"),
        ("m_key 0x00000000deadbeef", "deadbeef"),
        ("Mkey:............................0x1122334455667788", "1122334455667788"),
        ("srun: error: zephyr: task 3: Killed", "zephyr"),
        ("slurmstepd-quasar: error: *** JOB 12 ON zephyr CANCELLED AT 2025-01-02T03:04:05 ***", "zephyr quasar"),
        ("ssh: connect to host zephyr port 22: No route to host", "zephyr"),
        ("Connection to zephyr closed.", "zephyr"),
        ("clush: zephyr: exited with exit code 255", "zephyr"),
        ("sm_key 987654321", "987654321"),
        ("smpquery -y 0xfeedface portinfo 4\nI also tried feedface", "feedface"),
        ("ipmitool -I lanplus -U ADMIN -P hunter2 sel list", "hunter2"),
        ("export HF_TOKEN=abcDEF123", "abcDEF123"),
    ],
)
def test_identifiers_go(line, identifiers):
    copy = redacted(line).lower()
    assert [each for each in identifiers.lower().split() if each in copy] == []


@pytest.mark.parametrize(
    "line",
    [
        "OF: /soc/pcie@3600000: no iommu-map translation on NUMA node0",
        "ib0: multicast join failed for ff12:401b:ffff:0000:0000:0000:ffff:ffff, status -22",
        "brd 00:ff:ff:ff:ff:12:40:1b:ff:ff:00:00:00:00:00:00:ff:ff:ff:ff",
        "Default=0x7fff, ipoib, Q_Key=0x0b1b : ALL=full; pkey 0x8001",
        "node_guid: 0000:0000:0000:0000 Port GUID: 0x0000000000000000",
        "subnet_prefix 0xfe80000000000000 fe80:0000:0000:0000",
        "### ibdoctor 1 host= time=1700000000.000 command=ibdoctor-scan 1",
        "m_key 0x0000000000000000 sm_key 0x0000000000000001 m_key_lease_period 60",
        "inet 127.0.1.1/8 netmask 255.255.252.0 via 0.0.0.0 inet6 ::1/128",
        "MLNX_OFED_LINUX-23.10-2.1.3.1: driver version 40.100.1.2, kernel 3.10.0-957.1.3.el7",
        "RIP: 0010:[<ffffffffa03c1d2e>] RSP: ffff88085c6e3d40",
        "port_xmit_data_extended=0x0012ab0300456789 PortXmitData:....1234567890123456",
        "mlx5_core 0000:3b:00.0: mlx5_0 on ib0 at 10:01:02 [15b3:101b]",
        "[root@master ~]# sminfo | grep master",
        "see https://docs.nvidia.com/networking and libmlx5.so.1",
        '"Mellanox Technologies Aggregation Node" PSID: MT_0000000223',
    ],
)
def test_what_identifies_nobody_stays(line):
    assert redacted(line) == line


def test_one_card_keeps_one_alias_in_every_notation():
    copy = redacted(
        "Node GUID: 0x0c42a10300172b90\n"
        "fe80:0000:0000:0000:0c42:a103:0017:2b90\n"
        "link/infiniband 80:00:02:08:fe:80:00:00:00:00:00:00:0c:42:a1:03:00:17:2b:90\n"
        "Base MAC: 0c42a1172b90\n"
        "Port GUID: 0x0e42a1fffe172b90"
    )
    guid, gid, ipoib, mac, roce = (line.split()[-1].replace(":", "").removeprefix("0x") for line in copy.split("\n"))
    assert guid != "0c42a10300172b90"
    assert gid == f"fe80000000000000{guid}"
    assert ipoib == f"80000208{gid}"
    assert mac == guid[:6] + guid[10:]
    assert int(roce, 16) == int(f"{mac[:6]}fffe{mac[6:]}", 16) ^ 2 << 56


@seeded
@given(st.lists(st.integers(0, 0xFFFF00), min_size=1, max_size=8), st.integers(1, 255))
def test_guids_keep_their_offsets_and_stay_distinct(serials, offset):
    guids = [0x0C42A10300 << 24 | serial + step for serial in serials for step in (0, offset)]
    aliases = [int(each, 16) for each in redacted(" ".join(map(hex, guids))).split()]
    assert {port - node for node, port in zip(aliases[::2], aliases[1::2], strict=True)} == {offset}
    assert len(set(aliases)) == len(set(guids))
    assert set(aliases).isdisjoint(guids)


@seeded
@given(st.integers(11 << 24, (126 << 24) - 1), st.integers(0, 23), st.integers(8, 30))
def test_addresses_stay_in_or_out_of_a_subnet(number, flipped_bit, length):
    pair = [IPv4Address(number), IPv4Address(number ^ 1 << flipped_bit)]
    aliases = redacted(f"{pair[0]} {pair[1]}").split()

    def share(first, second):
        return IPv4Address(second) in IPv4Interface(f"{first}/{length}").network

    assert share(*aliases) == share(*pair)
    assert set(aliases).isdisjoint(map(str, pair))


def test_a_node_set_names_the_aliases_of_its_members():
    first, second, together = redacted("[root@r1n07 ~]#\n[root@r2n08 ~]#\nr[1-2]n[07-08]").split("\n")
    aliases = [re.search("@(.*) ", prompt)[1] for prompt in (first, second)]
    assert set(aliases) < set(expand(together))
    assert len(expand(together)) == 4


def test_like_names_stay_alike_and_others_apart():
    names = redacted("mpirun -H r1n07,r22n08,gpu01,gpu02,login1").split()[-1].split(",")
    shapes = [re.sub(r"\d+", "#", name) for name in names]
    assert [shapes.index(shape) for shape in shapes] == [0, 0, 2, 2, 4]
    assert len(set(names)) == 5


def test_a_host_named_like_a_part_goes_and_the_part_stays():
    assert redacted("[root@gpu1 ~]# nvidia-smi topo -m\nGPU1 NIC0") == "[root@host-a1 ~]# nvidia-smi topo -m\nGPU1 NIC0"


def test_equal_keys_stay_equal_and_out_of_the_mapping():
    mapping = Mapping.empty()
    one, same, other = redacted("m_key 0xdeadbeef\nMkey:...0x00000000deadbeef\nsm_key 0xfeedface", mapping).split("\n")
    assert one[-16:] == same[-16:] != other[-16:]
    assert mapping == Mapping.empty()


def test_a_vendor_gets_serials_and_guids_and_nothing_else():
    text = "[root@orion ~]# x\nSerial number: MT1604K06557\nGUID: 0x0c42a10300172b90\ninet 10.3.4.5\nm_key 0xdeadbeef"
    kept = [
        ours == theirs for ours, theirs in zip(text.split("\n"), redacted(text, vendor=True).split("\n"), strict=True)
    ]
    assert kept == [False, True, True, False, False]


def test_a_later_copy_uses_the_same_aliases_and_an_answer_reads_back():
    mapping = Mapping.empty()
    first = "[mlopez@vega07.acme.com ~]$ ping 10.3.4.5 # GUID 0x0c42a10300172bff S/N: MT1604K06557"
    later = "[root@alpha01 ~]# ping 10.2.0.1 # GUID 0x0c42a10300172c00 and r1n07 on r2n07"
    copy = redacted(first, mapping)
    both = redacted(f"{first}\n{later}", mapping := Mapping.parse(mapping.dump().encode(), "file"))
    assert both.startswith(copy)
    node, port = (int(each, 16) for each in re.findall(r"0x\w+", both))
    assert port - node == 1
    assert restore(both, mapping) == f"{first}\n{later}"
