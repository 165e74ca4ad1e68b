import pytest

from tests.jobs.outputs import IN_A_CONTAINER, SLOW, completion, ibstat, nccl, nccl_start, on
from tests.support import comes_first, diagnosis_of, faults, fires, silent

MIXED = ("mlx5_0:1/IB", "mlx5_bond_0:1/RoCE")
ROCE = ("mlx5_0:1/RoCE",)
HANGS = "The training job hangs."
GIDS = """\
$ show_gids
DEV     PORT    INDEX   GID                                     IPv4            VER     DEV
mlx5_0  1       0       fe80:0000:0000:0000:0e42:a1ff:fe01:0203                 v1      eth2
mlx5_0  1       1       fe80:0000:0000:0000:0e42:a1ff:fe01:0203                 v2      eth2
mlx5_0  1       2       0000:0000:0000:0000:0000:ffff:0a01:0001 10.1.0.1        v1      eth2
mlx5_0  1       3       0000:0000:0000:0000:0000:ffff:0a01:0001 10.1.0.1        v2      eth2
n_gids_found=4
"""


def two_nodes(**options):
    return nccl_start("g1", **options), nccl_start("g2", "10.0.0.2", **options)


@pytest.mark.parametrize("ports", [("mlx5_0:1/IB",), MIXED, ROCE])
def test_a_healthy_start_raises_nothing(ports):
    assert not faults(diagnosis_of(*two_nodes(ports=ports)))


def test_sockets_across_nodes():
    comes_first("nccl.socket-fallback", SLOW, *two_nodes(ports=()), confidence="proven")


def test_sockets_on_one_node_are_no_fault():
    one_node = nccl_start("g1", ports=()), nccl("g1", "comm 0x5 rank 0 nRanks 8 nNodes 1 localRanks 8 localRank 0")
    assert not faults(diagnosis_of(SLOW, *one_node))
    assert fires("nccl.sockets-on-one-node", nccl_start("g1", ports=()))
    silent("nccl.sockets-on-one-node", *two_nodes(ports=()))


def test_the_one_node_on_sockets_is_named():
    assert comes_first("nccl.socket-fallback", *two_nodes(), nccl_start("g3", "10.0.0.3", ())).hosts == ("g3",)


def test_what_lies_behind_sockets_comes_before_them():
    log = two_nodes(ports=())
    comes_first("verbs.library-missing", nccl("g1", "Failed to open libibverbs.so[.1]"), *log)
    comes_first("verbs.device-access", SLOW, IN_A_CONTAINER, *log)
    comes_first("nccl.wrong-adapter", SLOW, nccl("g1", "NCCL_IB_HCA set to ib0"), *log)


def test_a_setting_that_switches_infiniband_off_is_quoted():
    found = comes_first(
        "nccl.socket-fallback", SLOW, nccl("g1", "NCCL_IB_DISABLE set by environment to 1."), *two_nodes(ports=())
    )
    assert any("NCCL_IB_DISABLE" in quote.text for quote in found.evidence)


@pytest.mark.parametrize(
    ("value", "check"), [("mlx5_4", fires), ("=mlx5_1:1", silent), ("mlx5", silent), ("^mlx5_4", silent)]
)
def test_named_adapters_must_exist(value, check):
    check("nccl.wrong-adapter", on("g1", f"export NCCL_IB_HCA={value}"), on("g1", "ibstat", ibstat(), ibstat("mlx5_1")))


def test_mixed_link_layers_explain_a_retry_error():
    comes_first("nccl.wrong-adapter", *two_nodes(ports=MIXED), completion("g1"), confidence="likely")
    silent("nccl.wrong-adapter", *two_nodes(), completion("g1"))


def test_one_node_on_roce_and_one_on_infiniband():
    assert fires("nccl.wrong-adapter", nccl_start("g1"), nccl_start("g2", ports=ROCE)).hosts == ("g2",)


def test_a_node_that_lacks_a_port():
    log = *two_nodes(ports=("mlx5_0:1/IB", "mlx5_1:1/IB")), nccl_start("g3", "10.0.0.3")
    assert "mlx5_1:1" in fires("link.down", HANGS, *log).summary
    silent("link.down", *log)


def test_a_plugin_on_some_nodes():
    log = *two_nodes(network="IBext"), nccl_start("g3", "10.0.0.3")
    assert comes_first("nccl.plugin-mismatch", HANGS, *log).hosts == ("g3",)
    silent("nccl.plugin-mismatch", HANGS, *two_nodes(network="IBext"))


def test_bootstrap_over_a_bridge():
    bridged = nccl_start("g3", "172.17.0.1", interface="docker0")
    assert comes_first("nccl.wrong-interface", *two_nodes(), bridged).hosts == ("g3",)
    silent("nccl.wrong-interface", bridged)


def test_bootstrap_on_different_networks_matters_when_connections_fail():
    log = nccl_start("g1"), nccl_start("g2", "192.168.7.2")
    refused = nccl("g1", "socketStartConnect: Connect to 192.168.7.2<4021> failed : No route to host", level="WARN")
    comes_first("nccl.wrong-interface", *log, refused, confidence="likely")
    silent("nccl.wrong-interface", *log)


@pytest.mark.parametrize(("suffix", "check"), [("", fires), ("/GDRDMA", silent)])
def test_channels_without_gpudirect(suffix, check):
    check(
        "nccl.gpudirect-off", SLOW, *two_nodes(), nccl("g1", f"Channel 00/0 : 7[7] -> 8[0] [send] via NET/IB/0{suffix}")
    )


def test_a_failed_path_on_roce_is_the_gid():
    failure = nccl("g1", "Call to ibv_modify_qp failed with error No such device errno 19", level="WARN")
    comes_first("roce.gid-index", *two_nodes(ports=ROCE), failure, confidence="likely")
    silent("roce.gid-index", *two_nodes(), failure)


@pytest.mark.parametrize(("gid", "check"), [("fe80::e42:a1ff:fe01:203", comes_first), ("::ffff:10.1.0.1", silent)])
def test_a_link_local_gid(gid, check):
    check("roce.gid-index", *two_nodes(ports=ROCE), completion("g1", tail=f" localGid {gid} remoteGids{gid}"))


@pytest.mark.parametrize(("index", "check"), [(0, fires), (1, fires), (2, fires), (3, silent), (5, fires)])
def test_the_chosen_index_against_the_table(index, check):
    check("roce.gid-index", HANGS, f"export NCCL_IB_GID_INDEX={index}", GIDS)


def test_one_nodes_share_of_a_log_counts_where_the_report_names_the_adapter():
    comes_first("nccl.socket-fallback", "We have ConnectX-6 cards.", nccl_start("g1", ports=()), confidence="likely")


@pytest.mark.parametrize(("layer", "check"), [("Ethernet", comes_first), ("IB", silent)])
def test_perftest_with_a_link_local_gid(layer, check):
    gid = " GID: 254:128:00:00:00:00:00:00:14:66:161:255:254:01:02:03"
    check("roce.gid-index", f" Link type       : {layer}\n{gid}\n Failed status 12: wr_id 0 syndrom 0x81")


@pytest.mark.parametrize(("module", "confidence"), [("nvidia_uvm", "likely"), ("nvidia_peermem", "possible")])
def test_a_failed_registration_without_the_peer_memory_module(module, confidence):
    modules = f"$ lsmod | grep nvidia\n{module}  16384  0\nnvidia  56524800  2 {module}"
    fires("nccl.gpudirect-off", modules, "$ ib_write_bw --use_cuda=0\nCouldn't allocate MR", confidence=confidence)
