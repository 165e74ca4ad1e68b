"""What the tools of a node print, with the values that tests vary."""

GUID = 0x0C42A10300B10000


def port(
    number=1, state="Active", physical="LinkUp", rate=100, lid=7, sm=1, layer="InfiniBand", guid=None, mask=0x2651E848
):
    if state != "Active":
        lid, sm = (65535, 0) if (lid, sm) == (7, 1) else (lid, sm)
    return f"""\
\tPort {number}:
\t\tState: {state}
\t\tPhysical state: {physical}
\t\tRate: {rate}
\t\tBase lid: {lid}
\t\tLMC: 0
\t\tSM lid: {sm}
\t\tCapability mask: {mask:#010x}
\t\tPort GUID: {GUID + number if guid is None else guid:#018x}
\t\tLink layer: {layer}
"""


def down(number=1, physical="Polling", **more):
    return port(number, "Down", physical, 10, **more)


def ibstat(*ports, name="mlx5_0", part=4119, guid=GUID):
    head = f"CA '{name}'\n\tCA type: MT{part}\n\tFirmware version: 16.35.2000\n\tNode GUID: {guid:#018x}\n"
    return head + "".join(ports or [port(guid=guid + 1)])


def ip(name="ib0", flags="UP,LOWER_UP", mtu=2044, address="10.7.0.5/16", guid=GUID + 1, pkey="ff:ff"):
    tail = guid.to_bytes(8).hex(":")
    text = f"4: {name}: <BROADCAST,MULTICAST,{flags}> mtu {mtu} qdisc mq state UP group default qlen 256\n"
    text += f"    link/infiniband 00:00:10:49:fe:80:00:00:00:00:00:00:{tail} brd 00:ff:ff:ff:ff:12:40:1b:{pkey}:00:00:00:00:00:00:ff:ff:ff:ff\n"
    return text + (f"    inet {address} scope global {name}\n" if address else "")


def lspci(
    link="16GT/s, Width x16", best="16GT/s, Width x16", kind="Infiniband", chip="MT28908 Family [ConnectX-6]", more=""
):
    return f"""\
5e:00.0 {kind} controller: Mellanox Technologies {chip}
\tCapabilities: [60] Express (v2) Endpoint, MSI 00
\t\tLnkCap:\tPort #0, Speed {best}, ASPM not supported
\t\tLnkSta:\tSpeed {link}
{more}"""


def bridge(address, bus, link="16GT/s, Width x16", redirect="-"):
    return f"""\
{address} PCI bridge: Broadcom / LSI PEX880xx PCIe Gen 4 Switch (rev b0)
\tBus: primary=00, secondary={bus}, subordinate=5e, sec-latency=0
\t\tLnkSta:\tSpeed {link}
\t\tACSCtl:\tSrcValid{redirect} TransBlk- ReqRedir{redirect} CmpltRedir{redirect} UpstreamFwd{redirect}
"""


def mlxlink(state="Active", speed="IB-EDR", opcode=0, cable="EDR,FDR,QDR,SDR", enabled="EDR,FDR,QDR,SDR", more=""):
    return f"""\
Operational Info
----------------
State                           : {state}
Physical state                  : {"LinkUp" if state == "Active" else "N/A"}
Speed                           : {speed if state == "Active" else "N/A"}
Width                           : 4x
FEC                             : No FEC
Enabled Link Speed              : 0x00000035 ({enabled})
Supported Cable Speed           : 0x00000035 ({cable})
Status Opcode                   : {opcode}
{more}"""


def perfquery(lid=7, **counts):
    rows = {"SymbolErrorCounter": 0, "LinkDownedCounter": 0} | counts
    return f"# Port counters: Lid {lid} port 1 (CapMask: 0x5A00)\n" + "".join(
        f"{name + ':':.<33}{count}\n" for name, count in rows.items()
    )


def on(host, command, *output):
    return f"[root@{host} ~]# {command}\n" + "".join(output)
