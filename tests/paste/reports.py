"""Reports of five kinds of fault, each with the finding that must come first."""

REFUSED_JOIN = """\
Only this one node cannot bring up IPoIB. We use three partitions, and I have already replaced the card.
[root@cn31 ~]# dmesg | tail -1
[   88.104417] ib0: multicast join failed for ff12:401b:8010:0000:0000:0000:ffff:ffff, status -22
[root@cn31 ~]# smpquery -D pkeys 0
   0: 0x7fff 0x8020 0x0000 0x0000 0x0000 0x0000 0x0000 0x0000
64 pkeys capacity for this port
"""

RESETS = """\
The storage server keeps rebooting.
root@store2:~# ipmitool sel elist
  1a | 03/02/2025 | 01:12:44 | Memory #0x01 | Uncorrectable ECC (DIMM_C2) | Asserted
"""

NO_PROVIDER = """\
$ ibv_devinfo
libibverbs: Warning: no userspace device-specific driver found for /sys/class/infiniband_verbs/uverbs0
No IB devices found
"""

SLOW_CABLE = """\
The other nodes get HDR on this switch.
[root@gpu03 ~]# ibstat
CA 'mlx5_0'
\tCA type: MT4123
\tNumber of ports: 1
\tFirmware version: 20.39.1002
\tNode GUID: 0x0c42a10300aa0010
\tPort 1:
\t\tState: Active
\t\tPhysical state: LinkUp
\t\tRate: 100
\t\tBase lid: 12
\t\tSM lid: 1
\t\tPort GUID: 0x0c42a10300aa0010
\t\tLink layer: InfiniBand
[root@gpu03 ~]# mlxlink -d mlx5_0
Operational Info
----------------
State                           : Active
Physical state                  : LinkUp
Speed                           : IB-EDR
Width                           : 4x

Supported Info
--------------
Enabled Link Speed              : 0x00000031 (EDR,FDR,SDR)
Supported Cable Speed           : 0x0000003f (EDR,FDR,FDR10,QDR,DDR,SDR)
"""

NO_UCX = """\
$ ompi_info | grep -E 'pml|btl|mtl'
                 MCA btl: self (MCA v2.1.0, API v3.3.0, Component v5.0.3)
                 MCA btl: tcp (MCA v2.1.0, API v3.3.0, Component v5.0.3)
                 MCA pml: ob1 (MCA v2.1.0, API v2.1.0, Component v5.0.3)
"""

REPORTS = {
    "partition.not-member": REFUSED_JOIN,
    "host.machine-check": RESETS,
    "verbs.provider-missing": NO_PROVIDER,
    "cable.too-slow": SLOW_CABLE,
    "mpi.no-ib-transport": NO_UCX,
}


def ibstatus(guid="0c42:a103:00aa:0010", rate="100 Gb/sec (4X EDR)", device="mlx5_0"):
    return (
        f"Infiniband device '{device}' port 1 status:\n\tdefault gid:\t fe80:0000:0000:0000:{guid}\n"
        f"\tbase lid:\t 0x{guid[-3:]}\n\tsm lid:\t\t 0x1\n\tstate:\t\t 4: ACTIVE\n\tphys state:\t 5: LinkUp\n"
        f"\trate:\t\t {rate}\n\tlink_layer:\t InfiniBand\n"
    )


def each_line(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())
