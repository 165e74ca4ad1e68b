"""The adapters that NCCL uses."""

import re
from collections import Counter
from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, Logged, listed_in, of_the_job
from ibdoctor.model.observations import Observation, hints, suggests

WRONG_ADAPTER = "nccl.wrong-adapter"
_PORT = re.compile(r"\] ?([^\s/]+)/(IB|RoCE)", re.IGNORECASE)


def layers_of(used: Logged) -> dict[str, str]:
    """Each port in NCCL's list, with 'ib' or 'roce'."""
    return {port: layer.lower() for port, layer in _PORT.findall(used.value("adapters"))}


def mixed_link_layers(job: Job) -> Iterator[Observation]:
    """Many healthy nodes list a storage port too, which NCCL then never picks."""
    used = list(job.by_host("nccl-adapters").values())
    failure = job.first("retry", "nccl-no-path")
    pure: dict[str, Logged] = {}
    for each in used:
        layers = layers_of(each)
        if len(set(layers.values())) == 1:
            pure.setdefault(next(iter(layers.values())), each)
        elif failure or job.trouble:
            ethernet = ", ".join(port for port, layer in layers.items() if layer == "roce")
            detail = f"NCCL may use the RoCE port {ethernet} together with InfiniBand ports."
            stance = suggests if failure else hints
            yield stance(WRONG_ADAPTER, each.host.subject(), detail, each.quote, failure and failure.quote)
    if len(pure) > 1:
        detail = f"NCCL uses only RoCE here, and only InfiniBand on {pure['ib'].host.name}."
        yield suggests(WRONG_ADAPTER, pure["roce"].host.subject(), detail, pure["roce"].quote, pure["ib"].quote)


def uneven_adapters(job: Job) -> Iterator[Observation]:
    used = [(each, layers_of(each)) for each in job.by_host("nccl-adapters").values()]
    counts = Counter(len(ports) for _, ports in used)
    if len(counts) < 2 or not (job.trouble or job.cluster.doubt):
        return
    usual, usual_ports = max(used, key=lambda pair: (counts[len(pair[1])], len(pair[1])))
    for each, ports in used:
        if len(ports) != len(usual_ports):
            detail = f"NCCL uses {len(ports)} ports here, and {len(usual_ports)} on {usual.host.name}."
            yield hints(WRONG_ADAPTER, each.host.subject(), detail, each.quote, usual.quote)
            if ports.keys() < usual_ports.keys():
                absent = [port for port in usual_ports if port not in ports]
                down = (p.state for a, p in each.host.ports() if f"{a.name}:{p.number}" in absent and not p.has_link)
                stance = suggests if (state := next(down, None)) else hints
                detail += f" It lacks {', '.join(absent)}."
                yield stance("link.down", each.host.subject(), detail, each.quote, usual.quote, state)


def named_adapters(job: Job) -> Iterator[Observation]:
    for host, setting in job.hosts_setting("NCCL_IB_HCA"):
        wanted = tuple(each.lstrip("=").partition(":")[0] for each in listed_in(setting))
        names = [adapter.name for adapter in host.adapters if adapter.name]
        none_found = next(iter(host.events("nccl-no-device")), None)
        if not wanted or any(name.startswith(wanted) for name in names):
            continue
        if names and (none_found or len(names) > 1):
            detail = f"NCCL_IB_HCA is {setting.value}, and the adapters are {', '.join(names)}."
            yield suggests(WRONG_ADAPTER, host.subject(), detail, setting, host.adapters[0].quote)
        elif none_found and not all(name.startswith("mlx") for name in wanted):
            detail = f"NCCL finds no device named {setting.value}. It wants names such as mlx5_0, and no interfaces."
            yield hints(WRONG_ADAPTER, host.subject(), detail, setting, none_found.quote)


def prefix_matches(job: Job) -> Iterator[Observation]:
    """Without a leading '=', mlx5_1 also selects mlx5_10."""
    setting = job.setting("NCCL_IB_HCA")
    names = tuple(each.partition(":")[0] for each in listed_in(setting))
    if not names or not all(name[-1:].isdigit() and "_" in name and name[0] != "=" for name in names):
        return
    for each in job.by_host("nccl-adapters").values():
        used = (port.partition(":")[0] for port in layers_of(each))
        if extra := [name for name in used if name not in names and name.startswith(names)]:
            detail = f"NCCL_IB_HCA matches by prefix, so NCCL also uses {', '.join(extra)}."
            fix = "Start the list with '=' to match whole names."
            yield (suggests if job.trouble else hints)(
                WRONG_ADAPTER, each.host.subject(), detail, each.quote, setting, fix=fix
            )


CHECKS = of_the_job(mixed_link_layers, uneven_adapters, named_adapters, prefix_matches)
