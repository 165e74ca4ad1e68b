import math

import pytest

from ibdoctor.model.jobs import Benchmark, FabricProviders, Firewall, Setting, SlurmPmiTypes, UcxResources
from ibdoctor.model.system import MemlockLimit, Packages
from tests.support import diagnosis_of


def read(kind, text):
    return [item for _, item in diagnosis_of(text).cluster.all(kind)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$ UCX_TLS=rc,sm mpirun -x NCCL_DEBUG=INFO --mca btl '^openib' ./app", {"UCX_TLS": "rc,sm", "NCCL_DEBUG": "INFO", "OMPI_MCA_btl": "^openib"}),
        ("$ mpiexec -genv I_MPI_FABRICS shm:ofi ./app", {"I_MPI_FABRICS": "shm:ofi"}),
        ("$ env\nAPI_TOKEN=secret\nFI_PROVIDER=verbs", {"FI_PROVIDER": "verbs"}),
        ('export NCCL_IB_HCA="=mlx5_0"\n#export NCCL_IB_DISABLE=1\nexport UCX_TLS=$TLS', {"NCCL_IB_HCA": "=mlx5_0"}),
        ("$ srun --mpi=pmix_v3 ./app", {"SLURM_MPI_TYPE": "pmix_v3"}),
    ],
)  # fmt: skip
def test_settings(text, expected):
    assert {each.name: each.value.value for each in read(Setting, text)} == expected


@pytest.mark.parametrize(
    ("text", "size", "process"),
    [
        ("max locked memory       (kbytes, -l) 64", 65536, "shell"),
        ("memorylocked 64 kbytes", 65536, "shell"),
        ("$ srun -N2 bash -c 'ulimit -l'\nunlimited\n64", 65536, "job"),
        ("$ systemctl show slurmd -p LimitMEMLOCK\nLimitMEMLOCK=18446744073709551615", math.inf, "slurmd"),
        ("MEMLOCK    max locked-in-memory address space 8388608 8388608 bytes", 8388608, "process"),
        ("* soft memlock unlimited\n# * soft memlock 64", math.inf, "limits.conf"),
    ],
)
def test_limits(text, size, process):
    assert [(each.size.value, each.process) for each in read(MemlockLimit, text)] == [(size, process)]


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("-P INPUT ACCEPT\n-A INPUT -j REJECT --reject-with icmp-host-prohibited", True),
        ("-P INPUT ACCEPT\n-P FORWARD DROP", False),
        (
            "Chain INPUT (policy ACCEPT)\nREJECT     all  --  anywhere    anywhere    reject-with icmp-host-prohibited",
            True,
        ),
        ("Chain INPUT (policy ACCEPT)\nChain FORWARD (policy DROP)\nDROP  all  --  anywhere  anywhere", False),
        ("type filter hook input priority filter; policy drop;", True),
        ("$ firewall-cmd --state\nnot running", False),
        ("$ systemctl status firewalld\n* firewalld.service - firewalld\n   Active: active (running) since Mon", True),
    ],
)
def test_firewalls(text, blocks):
    assert [each.blocks_inbound.value for each in read(Firewall, text)] == [blocks]


@pytest.mark.parametrize(
    "row",
    [
        "rdma-core-48.0-1.el9.x86_64",
        "ii  rdma-core  48.0-1  amd64  RDMA",
        "rdma-core.x86_64  48.0-1.el9  @base",
        "rdma-core/noble,now 48.0-1 amd64 [installed]",
    ],
)
def test_package_lists(row):
    assert read(Packages, row)[0].versions["rdma-core"].value.startswith("48.0-1")


def test_perftest_tables():
    bandwidth, latency = read(
        Benchmark,
        """
        Dual-port : OFF   Device : mlx5_1
        #bytes #iterations BW peak[MB/sec] BW average[MB/sec] MsgRate[Mpps]
        65536  5000        11020.50        11018.25           0.176292
        #bytes #iterations t_min[usec] t_max[usec] t_typical[usec] t_avg[usec]
        2      1000        0.98        4.10        1.02            1.05
        """,
    )
    assert (bandwidth.device, bandwidth.unit, bandwidth.rows[0].average) == ("mlx5_1", "MB/sec", 11018.25)
    assert (latency.unit, latency.rows[0].average) == ("usec", 1.02)


def test_layered_providers_are_taken_apart():
    assert read(FabricProviders, "provider: verbs;ofi_rxm\n    type: FI_EP_RDM")[0].names == {"verbs", "ofi_rxm"}


def test_a_shortened_ucx_listing_proves_no_absence():
    rows = "\n#   Transport: self\n#   Transport: tcp"
    assert read(UcxResources, "$ ucx_info -d" + rows)[0].complete
    assert not read(UcxResources, "$ ucx_info -d | head -40" + rows)[0].complete


def test_slurms_newer_list_of_pmi_types():
    text = "MPI plugin types are...\n\tnone\n\tpmix\nspecific pmix plugin versions available: pmix_v4"
    assert read(SlurmPmiTypes, text)[0].names == {"none", "pmix", "pmix_v4"}
