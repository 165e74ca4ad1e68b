"""Readers of what a job depends on: libraries, limits and names."""

from ibdoctor.readers.blocks import Tool

TOOLS = (
    Tool(
        "ompi_info",
        ("MCA btl", "MCA pml", "MCA mtl", "ompi:version:", "Open MPI:", "(Open MPI) ", "mca:btl:", "mca:pml:"),
        ("ompi_info",),
    ),
    Tool("spack", ("openmpi@",), label="Spack spec"),
    Tool(
        "packages", ("libibverbs-", "libibverbs1", "libibverbs.x86", "rdma-core"), ("rpm", "dpkg"), label="package list"
    ),
    Tool("limits", ("max locked memory", "ulimit -l"), ("ulimit",), label="ulimit"),
    Tool("getent", (), ("getent",)),
)
