import pytest

from ibdoctor import Confidence, Severity, Verdict, render
from ibdoctor.model.site import Site
from ibdoctor.workflows.diagnose import diagnose_documents
from tests.lab.nodes import CONNECTX3
from tests.live.support import DOWN, copies, judged, text_of
from tests.support import alarms, diagnosis_of, faults, finding

OLD_FIRMWARE = {"20.39.1002": "20.31.1014"}
OLD_KERNEL = {"5.14.0-427": "5.14.0-362"}
EDR = {"200 Gb/sec (4X HDR)": "100 Gb/sec (4X EDR)"}


@pytest.mark.parametrize(
    ("name", "edits", "only"),
    [
        ("link.speed-degraded", EDR, "mlx5_1"),
        ("link.width-degraded", {"200 Gb/sec (4X HDR)": "100 Gb/sec (2X HDR)"}, "mlx5_1"),
        ("link.down", DOWN, "mlx5_1"),
        ("link.disabled", {**DOWN, "5: LinkUp": "3: Disabled"}, "mlx5_1"),
        ("adapter.wrong-port-type", {"link_layer:InfiniBand": "link_layer:Ethernet"}, "mlx5_1"),
        ("adapter.firmware-mismatch", OLD_FIRMWARE, ""),
        ("pci.link-degraded", {"current_link_width:16": "current_link_width:4"}, "0000:21"),
        ("ipoib.mode-mismatch", {"datagram": "connected", "mtu:2044": "mtu:65520"}, ""),
        ("ipoib.mtu-mismatch", {"mtu:2044": "mtu:1500"}, ""),
        ("ipoib.not-configured", {"flags:0x1003": "flags:0x1002"}, ""),
        ("partition.not-member", {"pkeys/0:0xffff": "pkeys/0:0x8002"}, "mlx5_1"),
        ("driver.module-missing", {"rdma_ucm": "loop"}, ""),
        ("verbs.memlock-limit", {"unlimited": "1073741824"}, ""),
        ("node.differs", OLD_KERNEL, ""),
    ],
)
def test_the_odd_node_is_named(name, edits, only):
    diagnosis = judged(copies("n[1-4]"), copies("n5", edits, only))
    assert set(alarms(diagnosis)) <= {name, *finding(diagnosis, name).explains}
    assert alarms(diagnosis)[0] == name
    assert finding(diagnosis, name).hosts == ("n5",)


@pytest.mark.parametrize(
    "groups",
    [
        lambda: [copies("n[1-6]")],
        lambda: [copies("n[1-6]"), copies("n[7-8]", {**OLD_KERNEL, "datagram": "connected"}, card=CONNECTX3, adapters=1)],
        lambda: [copies("n[1-6]"), copies("login1", {**OLD_KERNEL, **OLD_FIRMWARE}, adapters=1)],
        lambda: [copies("n[1-6]", DOWN, "mlx5_1")],
        lambda: [copies("n[1-6]"), copies("n7", {"MT_0000000223": "MT_0000000222", "200 Gb/sec (4X": "100 Gb/sec (2X", **OLD_FIRMWARE})],
        lambda: [copies("n[1-6]"), copies("n[7-10]", adapters=1)],
        lambda: [copies("n[1-6]", EDR), copies("n7")],
        lambda: [copies("n[1-6]"), copies("n[7-11]", {"pkeys/0:0xffff": "pkeys/0:0x8002"}, "mlx5_1")],
    ],
    ids=["alike", "two generations", "another role", "spare ports", "an HDR100 card", "two builds", "one faster node", "two tenants"],
)  # fmt: skip
def test_a_healthy_mixture_raises_nothing(groups):
    assert judged(*groups()).verdict is Verdict.HEALTHY


def test_a_port_that_peers_use_is_not_called_unused():
    assert "link.unused" not in render(judged(copies("n[1-4]"), copies("n5", DOWN, "mlx5_1")), "json")


def test_a_cable_in_the_other_port_is_no_fault():
    usual, other = copies("n[1-4]", DOWN, "mlx5_1", adapters=3), copies("n5", DOWN, "mlx5_2", adapters=3)
    assert judged(usual, other).verdict is Verdict.HEALTHY


@pytest.mark.parametrize("left", [0, 1])
def test_a_missing_adapter(left):
    found = finding(judged(copies("n[1-4]"), copies("n5", adapters=left)), "pci.adapter-missing")
    assert found.hosts == ("n5",)
    assert "4 peers have 2" in found.summary


def test_a_version_split_is_a_warning_until_it_goes_with_a_failure():
    def mismatch(**options):
        return finding(judged(copies("n[1-2]", OLD_FIRMWARE), copies("n[3-7]"), **options), "adapter.firmware-mismatch")

    assert (mismatch().severity, mismatch().hosts) == (Severity.WARNING, ("n1", "n2"))
    upgraded = mismatch(failing=[f"n{n}" for n in range(3, 8)])
    assert (upgraded.severity, len(upgraded.hosts)) == (Severity.ERROR, 5)
    assert "n[3-7]" in upgraded.summary


def test_the_reference_node_outvotes_the_majority():
    diagnosis = judged(copies("n1", OLD_KERNEL), copies("n[2-4]"), site=Site(reference="n1"))
    assert finding(diagnosis, "node.differs").hosts == ("n2", "n3", "n4")


def test_what_sets_the_failing_node_apart_ranks_first():
    diagnosis = judged(copies("n[1-5]"), copies("n6", DOWN, "mlx5_1"), copies("n7", OLD_KERNEL), failing=["n7"])
    assert alarms(diagnosis)[:2] == ["node.differs", "link.down"]


def test_a_slow_majority_is_only_suspected():
    found = finding(judged(copies("n[1-6]", EDR), copies("n[7-8]")), "link.speed-degraded")
    assert (found.confidence, len(found.hosts)) == (Confidence.POSSIBLE, 6)


def ibstat(firmware="16.35.2000", rate=100):
    return f"CA 'mlx5_0'\n\tCA type: MT4119\n\tFirmware version: {firmware}\n\tPort 1:\n\t\tState: Active\n\t\tPhysical state: LinkUp\n\t\tRate: {rate}\n\t\tLink layer: InfiniBand"


def pdsh(**outputs):
    return "\n".join(f"{host}: {line}" for host, text in outputs.items() for line in text.split("\n"))


@pytest.mark.parametrize(
    ("name", "odd"),
    [
        ("adapter.firmware-mismatch", ibstat(firmware="16.26.1040")),
        ("link.speed-degraded", ibstat(rate=56)),
        ("link.width-degraded", ibstat(rate=25)),
    ],
)
def test_pasted_pdsh_output(name, odd):
    diagnosis = diagnosis_of(pdsh(cn01=ibstat(), cn02=ibstat(), cn03=odd, cn04=ibstat()))
    assert finding(diagnosis, name).hosts == ("cn03",)


def test_pasted_clush_output():
    rule = "-" * 15
    command = "$ clush -b -w cn[01-20] cat /sys/class/net/ib0/mode"
    diagnosis = diagnosis_of(
        f"{command}\n{rule}\ncn[01-06,08-20] (19)\n{rule}\nconnected\n{rule}\ncn07\n{rule}\ndatagram"
    )
    assert faults(diagnosis)[0] == "ipoib.mode-mismatch"
    assert finding(diagnosis, "ipoib.mode-mismatch").hosts == ("cn07",)


@pytest.mark.parametrize("relay", ["{host}: {line}\n", "{line}\r\n"], ids=["clush", "pasted"])
def test_the_collectors_output_below_a_prompt(relay):
    nodes = [*copies("n[1-3]"), *copies("n4", EDR, "mlx5_1")]
    outputs = [[relay.format(host=node.name, line=line) for line in text_of(node).splitlines()] for node in nodes]
    in_turn = zip(*outputs, strict=True) if "host" in relay else outputs
    diagnosis = diagnosis_of("$ ibdoctor collector | clush -a sh", "".join(line for lines in in_turn for line in lines))
    assert finding(diagnosis, "link.speed-degraded").hosts == ("n4",)
    assert not [gap for gap in diagnosis.not_checked if gap.requested]


def test_a_node_with_one_old_adapter_is_not_counted_among_its_own_peers():
    diagnosis = judged(copies("n[1-2]", OLD_FIRMWARE, "mlx5_0"), copies("n[3-5]"))
    assert "is 20.31.1014; on 3 peers it is 20.39.1002." in finding(diagnosis, "adapter.firmware-mismatch").summary


def gathered(command, usual, odd):
    rule = "-" * 15
    return f"# clush -b -a '{command}'\n{rule}\ncn[01-06] (6)\n{rule}\n{usual}\n{rule}\ncn07\n{rule}\n{odd}"


@pytest.mark.parametrize(
    ("command", "usual", "odd", "expected"),
    [
        ("ibstat | grep Rate", "Rate: 200\nRate: 10", "Rate: 10\nRate: 56", "link.speed-degraded"),
        ("ibstat | grep State", "State: Active", "State: Down", "link.down"),
        ("ibstat | egrep 'State|Rate'", "State: Active\nRate: 200", "State: Down\nRate: 10", "link.down"),
        ("ibstatus | grep rate", "rate: 200 Gb/sec (4X HDR)", "rate: 100 Gb/sec (4X EDR)", "link.speed-degraded"),
        ("ibv_devinfo | grep fw_ver", "fw_ver: 20.39.1002", "fw_ver: 20.31.1014", "adapter.firmware-mismatch"),
        ("cat /sys/class/infiniband/*/fw_ver", "2.42.5000\n2.42.5000", "2.40.7000", "adapter.firmware-mismatch"),
        (
            "lspci -vvd 15b3: | grep LnkSta:",
            "LnkSta: Speed 8GT/s, Width x16",
            "LnkSta: Speed 8GT/s, Width x4",
            "pci.link-degraded",
        ),
        ("ibdev2netdev", "mlx5_0 port 1 ==> ib0 (Up)", "mlx5_0 port 1 ==> ib0 (Down)", "node.differs"),
    ],
)
def test_one_liners(command, usual, odd, expected):
    diagnosis = diagnosis_of(gathered(command, usual, odd))
    assert (alarms(diagnosis), finding(diagnosis, expected).hosts) == ([expected], ("cn07",))
    assert faults(diagnosis_of(gathered(command, usual, usual))) == []


def test_a_search_for_down_ports_does_not_show_that_none_is_up():
    assert faults(diagnosis_of(gathered("ibstat | grep Down", "State: Down", "State: Down"))) == []


@pytest.mark.parametrize(
    ("command", "up", "down"),
    [
        ("ibstat | grep Rate", "Rate: 200", "Rate: 10"),
        ("ibstatus | grep rate", "rate: 200 Gb/sec (4X HDR)", "rate: 10 Gb/sec (4X SDR)"),
    ],
)
def test_loose_rates_in_another_order_are_no_fault(command, up, down):
    assert alarms(diagnosis_of(gathered(command, f"{up}\n{down}", f"{down}\n{up}"))) == []


def test_the_silence_where_pdsh_was_typed_is_no_empty_listing():
    answers = (f"n{n}: LnkSta: Speed 8GT/s, Width x16\n" for n in range(3))
    assert faults(diagnosis_of("$ pdsh -a lspci -vvd 15b3: | grep LnkSta:", "".join(answers))) == []


def test_nobody_is_told_to_start_a_second_subnet_manager():
    waiting = {"4: ACTIVE": "2: INIT", "sm_lid:0x1": "sm_lid:0x0"}
    one, every = (
        finding(judged(*groups), "sm.missing")
        for groups in ([copies("n[1-3]"), copies("n4", waiting)], [copies("n[1-4]", waiting)])
    )
    assert (one.confidence, "`sminfo` on n1" in one.fix) == (Confidence.LIKELY, True)
    assert (every.confidence, "sminfo" in every.fix) == (Confidence.PROVEN, False)


def test_a_failing_node_that_is_like_the_others_gets_a_next_step():
    assert "sets n2 apart. `ibdoctor probe`" in render(judged(copies("n[1-3]"), failing=["n2"]))


@pytest.mark.parametrize(
    ("status", "verdict"), [(255, Verdict.UNDECIDED), (127, Verdict.UNDECIDED), (1, Verdict.HEALTHY)]
)
@pytest.mark.parametrize("report", ["clush: n3: exited with exit code", "pdsh@head: n3: ssh exited with exit code"])
def test_a_node_that_the_parallel_shell_did_not_reach(report, status, verdict):
    diagnosis = diagnosis_of("$ clush -a 'ibstat | grep Rate'", "n1: Rate: 100", "n2: Rate: 100", f"{report} {status}")
    assert diagnosis.verdict is verdict
    assert [gap.hosts for gap in diagnosis.not_checked] == [("n3",)] * (status != 1)


@pytest.mark.parametrize("line", ["clush: n3: command timeout", "pdsh@head: n3: command timeout"])
def test_a_node_that_hung_under_the_parallel_shell(line):
    diagnosis = diagnosis_of("$ clush -a 'ibstat | grep Rate'", "n1: Rate: 100", line)
    assert (diagnosis.verdict, [gap.hosts for gap in diagnosis.not_checked]) == (Verdict.UNDECIDED, [("n3",)])


def test_a_mistyped_failing_node_is_not_passed_over():
    diagnosis = diagnose_documents(copies("n[1-3]"), failing=["n33"])
    assert (diagnosis.verdict, [gap.hosts for gap in diagnosis.not_checked if gap.requested]) == (
        Verdict.UNDECIDED,
        [("n33",)],
    )
