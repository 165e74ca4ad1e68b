"""Output of jobs and tools, made to order."""

from ibdoctor.model.frames import frame

JOB_FAILS = "The MPI job fails on two nodes."
SLOW = "The job is very slow between nodes."
IN_A_CONTAINER = "We run it in a docker container."


def nccl(host, *messages, level="INFO"):
    return "\n".join(f"{host}:4101:4177 [0] NCCL {level} {message}" for message in messages)


def nccl_start(host, address="10.0.0.1", ports=("mlx5_0:1/IB",), interface="eth0", network="IB"):
    listed = " ".join(f"[{number}]{port}" for number, port in enumerate(ports))
    found = f"NET/IB : Using {listed} [RO]; OOB {interface}:{address}<0>" if ports else "NET/IB : No device found."
    return nccl(
        host, f"Bootstrap : Using {interface}:{address}<0>", found, f"Using network {network if ports else 'Socket'}"
    )


def completion(host, peer="10.0.0.9", status=12, vendor=129, tail=""):
    message = f"NET/IB : Got completion from peer {peer}<40211> with error {status}, opcode 0, len 0, vendor err {vendor} (Recv){tail}"
    return f"{host}:4101:4190 [0] transport/net_ib.cc:1295 NCCL WARN {message}"


def ucx(host, message, level="ERROR"):
    return f"[1725159633.961706] [{host}:1698:0]     ucp_context.c:1234 UCX  {level} {message}"


def ibstat(name="mlx5_0", state="Active", model="MT4123", rate=100, layer="InfiniBand"):
    physical = "Polling" if state == "Down" else "LinkUp"
    return f"""CA '{name}'
        CA type: {model}
        Number of ports: 1
        Port 1:
                State: {state}
                Physical state: {physical}
                Rate: {rate}
                Base lid: 7
                SM lid: 1
                Link layer: {layer}
"""


def ompi_info(version, *components):
    rows = (f"MCA {each.replace(':', ': ')} (MCA v2.1.0, API v3.1.0, Component v{version})" for each in components)
    return "\n".join(("$ ompi_info", f"Open MPI: {version}", *rows))


def on(host, command, *output):
    return "\n".join((f"[root@{host} ~]# {command}", *output))


def scanned(host, sections):
    """What the collector prints for a node: its machine, then each command with its output."""
    machine = {"sysfs": "/sys/class/dmi/id/product_name:R650\n/proc/uptime:9000.00 100.00"}
    return "".join(frame(host, command, 1700000000, output) for command, output in (machine | sections).items())
