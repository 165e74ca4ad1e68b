"""Readers of what a host says about its adapters, its kernel and its subnet."""

from ibdoctor.readers.blocks import Tool

TOOLS = (
    Tool("ibstat", ("Port GUID:", "Physical state:", "CA type:", "Base lid:"), ("ibstat",)),
    Tool("ibstatus", ("Infiniband device", "phys state:"), ("ibstatus",)),
    Tool("ibv_devinfo", ("hca_id:", "active_mtu:", "vendor_part_id:"), ("ibv_devinfo",)),
    Tool("lspci", ("Infiniband controller", "Mellanox Technologies", "InfiniBand:", "15b3:", "1077:7"), ("lspci",)),
    Tool(
        "mlxlink",
        ("Enabled Link Speed", "Supported Cable Speed", "Status Opcode", "Operational Info", "Vendor Part Number"),
        ("mlxlink", "mstlink"),
    ),
    Tool("flint", ("FW Version:", "Base GUID:"), ("flint", "mstflint")),
    Tool("ip", ("link/infiniband", "BROADCAST,MULTICAST"), ("ip",)),
    Tool("saquery", ("MGID..", "SMInfoRecord"), ("saquery",)),
    Tool("smpquery", ("pkeys capacity", "0: 0x7fff", "0: 0xffff"), ("smpquery",)),
    Tool("sminfo", ("sminfo: sm lid",), ("sminfo",)),
    Tool("partitions", ("ALL=full", "ALL=limited", "SELF=full", ",ipoib", ", ipoib"), label="partitions.conf"),
    Tool("uname", ("GNU/Linux", "Linux version ", "Not tainted", "Tainted: "), ("uname",)),
    Tool(
        "trace",
        ("Call Trace:", "Kernel panic", "BUG: unable to handle", "kernel BUG at", "BUG: kernel NULL"),
        label="kernel trace",
    ),
    Tool("kdump", ("Kdump is ", "kdump.service"), ("ls", "kdumpctl")),
    Tool("ipmitool", ("| Asserted",), ("ipmitool",)),
    Tool("mounts", ("proto=rdma", "type nfs")),
)
