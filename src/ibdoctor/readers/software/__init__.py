"""Readers of what a job depends on: libraries, settings, limits and names."""

from ibdoctor.readers.blocks import Tool

# A bare prefix such as NCCL_ would send every line of a job's log to the reader.
_SETTINGS = (
    "-mca ", "OMPI_MCA_", "export UCX_", "export NCCL_", "export I_MPI_", "export FI_", "UCX_TLS=",
    "UCX_NET_DEVICES=", "GID_INDEX=", "NCCL_IB_HCA=", "NCCL_IB_DISABLE=", "NCCL_SOCKET_IFNAME=", "NCCL_NET=",
    "I_MPI_FABRICS=", "_PROVIDER=", "--mpi=", "btl_openib_allow_ib =",
)  # fmt: skip
_COMPONENTS = ("MCA btl", "MCA pml", "MCA mtl", "mca:btl:", "mca:pml:")
_LIMITS = ("max locked", "ulimit -l", "memorylocked", "locked-in-memory", "LimitMEMLOCK=", "soft memlock", "- memlock")
_PACKAGES = ("libibverbs-", "libibverbs1", "libibverbs.x86", "rdma-core")

TOOLS = (
    Tool("ompi_info", (*_COMPONENTS, "ompi:version:", "Open MPI:", "(Open MPI) "), ("ompi_info",)),
    Tool("configure", ("-without-ucx", "-with-ucx=no", "Open UCX:"), label="Open MPI configure"),
    Tool("spack", ("openmpi@",), label="Spack spec"),
    Tool("packages", _PACKAGES, ("rpm", "dpkg", "dpkg-query"), label="package list"),
    Tool("limits", _LIMITS, ("ulimit", "prlimit", "srun", "mpirun"), label="ulimit"),
    Tool("getent", (), ("getent",)),
    Tool("hosts", ("127.0.0.1 localhost", "127.0.0.1\tlocalhost", "127.0.1.1", "localhost4"), label="hosts file"),
    Tool("settings", _SETTINGS, ("env", "printenv", "export", "mpirun", "mpiexec", "srun"), label="job settings"),
    Tool("srun", ("MPI types are", "MPI plugin types are"), label="srun --mpi=list"),
    Tool("ldd", ("libibverbs.so.1 =>", "librdmacm.so.1 =>", "libucp.so.0 =>", "libmpi.so"), ("ldd",)),
    Tool(
        "ucx_info",
        ("# Transport:", "Transport: tcp", "UCT version=", "# UCP context", "flags -- tcp/", "# Library version:"),
        ("ucx_info",),
    ),
    Tool("fi_info", ("type: FI_EP_",), ("fi_info",)),
    Tool("perftest", ("BW average[", "t_typical[usec]")),
    Tool("osu", ("OSU MPI",), label="OSU benchmark"),
    Tool("device_files", ("/dev/infiniband",), ("ls",), label="/dev/infiniband"),
    Tool(
        "show_gids",
        ("n_gids_found", "INDEX GID", "INDEX\tGID", ":0000:0000:ffff:0a", ":0000:0000:ffff:c0a8", ":0000:0000:ffff:ac"),
        ("show_gids",),
    ),
    Tool(
        "firewall",
        ("Chain INPUT", "-P INPUT", "-A INPUT", "hook input", "firewalld.service"),
        ("iptables", "iptables-save", "nft", "firewall-cmd", "ufw", "systemctl"),
    ),
)
