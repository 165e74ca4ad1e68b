"""Five real troubles, each rebuilt as a cluster, and a healthy one."""

import pytest

from tests.lab.nodes import CONNECTX3, CONNECTX4, QLOGIC, Cluster
from tests.live.support import named, scanned

pytestmark = pytest.mark.lab


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path)


def resolver(addresses):
    table = "\n".join(f'{name}) echo "{address} {name}" ;;' for name, address in addresses.items())
    return f"shift; for name; do case $name in\n{table}\nesac; done"


def mlxlink(speed, opcode=0, part="MCP1650-H002E26"):
    return (
        f"Operational Info\n----------------\nState : Active\nPhysical state : LinkUp\nSpeed : IB-{speed}\nWidth : 4x\n\n"
        "Supported Info\n--------------\nEnabled Link Speed : 0x00000011 (FDR,SDR)\n"
        "Supported Cable Speed : 0x0000001f (FDR,FDR10,QDR,DDR,SDR)\n\n"
        f"Troubleshooting Info\n--------------------\nStatus Opcode : {opcode}\n\nModule Info\n-----------\nVendor Part Number : {part}"
    )


def open_mpi(version, *components):
    lines = (f"MCA {each} (MCA v2.1.0, API v3.1.0, Component v{version})" for each in components)
    return "\n".join([f"Open MPI: {version}", *lines])


def test_one_node_is_left_out_of_the_partition(cluster):
    for node in cluster.add("n1", "n2", "n3", "n4", card=CONNECTX3):
        node.port(folder="pkeys", **{"0": "0x8001", "1": "0x7fff"}).interface(pkey="0x8001")
    odd = cluster["n3"].port(folder="pkeys", **{"0": "0x7fff", "1": "0x0000"})
    odd.interface(pkey="0xffff", carrier=0, operstate="down")
    odd.program("dmesg", "[12.5] ib0: multicast join failed for ff12:401b:ffff:0000:0000:0000:ffff:ffff, status -22")
    status, report = scanned(cluster)
    assert (status, named(report)[0]) == (1, ("partition.not-member", ["n3"]))
    assert ("ipoib.join-refused", ["n3"]) in named(report)


def test_an_nfs_server_crashes_on_an_old_kernel(cluster):
    for node in cluster.add("nfs", "n1", "n2", card=CONNECTX3, kernel="2.6.32-696.el6.x86_64"):
        node.write("proc", mounts="nfs:/home /home nfs rw,proto=rdma,port=2050 0 0")
    trace = (
        "BUG: unable to handle kernel NULL pointer dereference at 0000000000000010\nCall Trace:\n"
        " [<ffffffffa0512f11>] svc_rdma_sendto+0x1a1/0x5d0 [svcrdma]\n [<ffffffffa03c91aa>] svc_send+0x6a/0xe0 [sunrpc]"
    )
    cluster["nfs"].write("proc", mounts="").write(
        "var/crash/127.0.0.1-2018-03-01-02:11:09", **{"vmcore-dmesg.txt": trace}
    )
    status, report = scanned(cluster)
    assert (status, named(report)[0]) == (1, ("nfs.rdma-unstable-kernel", ["nfs"]))


def test_one_node_has_a_bad_hosts_file_and_all_lack_a_provider(cluster):
    addresses = {"n1": "10.1.0.1", "n2": "10.1.0.2", "n3": "10.1.0.3"}
    warning = "libibverbs: Warning: no userspace device-specific driver found for /sys/class/infiniband_verbs/uverbs0\nNo IB devices found"
    for node in cluster.add(*addresses, card=QLOGIC):
        node.program("getent", script=resolver(addresses)).program("ibv_devinfo", warning, 255)
    cluster["n2"].program("getent", script=resolver({"n2": "10.1.0.2"}))
    status, report = scanned(cluster, "--bad", "n2")
    assert (status, named(report)[0]) == (1, ("host.name-resolution", ["n2"]))
    assert ("verbs.provider-missing", ["n1", "n2", "n3"]) in named(report)


def test_a_whole_new_batch_falls_to_sdr(cluster):
    cluster.add("n1", "n2", "n3", card=CONNECTX3)
    for node in cluster.add("n4", "n5", "n6"):
        node.port(rate="10 Gb/sec (4X SDR)").program("mlxlink", mlxlink("SDR", 35, "MC2207130-002"))
    status, report = scanned(cluster)
    assert (status, named(report)[0]) == (1, ("link.incompatible-ends", ["n4", "n5", "n6"]))


def test_an_mpi_without_ucx_on_mixed_adapters(cluster):
    for node in [*cluster.add("n1", "n2", card=CONNECTX4), *cluster.add("n3", "n4")]:
        node.program("ompi_info", open_mpi("4.0.3", "btl: openib", "btl: self", "btl: tcp", "btl: vader", "pml: ob1"))
    status, report = scanned(cluster)
    assert (status, named(report)[0]) == (1, ("mpi.no-ib-transport", ["n1", "n2", "n3", "n4"]))
    assert "adapter.firmware-mismatch" not in dict(named(report))


def test_a_healthy_mixed_cluster_raises_nothing(cluster):
    cluster.add("n1", "n2", "n3", card=CONNECTX3, kernel="3.10.0-1160.el7.x86_64")
    for node in cluster.add("n4", "n5", "gpu1", "gpu2", adapters=3):
        node.unplug(1).port(2, link_layer="Ethernet").port(folder="counters", symbol_error=3, link_downed=1)
        node.program("ompi_info", open_mpi("4.1.6", "btl: self", "btl: tcp", "pml: ob1", "pml: ucx"))
    cluster.add("login", adapters=0)
    for node in cluster.nodes.values():
        # The names are ssh aliases, which only their own node knows, and Debian's way at that.
        node.daemon().program("getent", script=resolver({node.name: "127.0.1.1"}))
    status, report = scanned(cluster)
    assert (status, named(report), report["inventory"]["hosts"]) == (0, [], 8)
