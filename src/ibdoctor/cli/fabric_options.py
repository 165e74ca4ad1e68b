"""The options of every command that reads the fabric."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import TypeVar

from ibdoctor.model.sweeping import FabricOptions

N = TypeVar("N", int, float)

_DEFAULTS = FabricOptions()


def add_fabric_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the fabric")
    add = group.add_argument
    add("--fabric", action="store_true", help="sweep every subnet that this host is on; it only reads")
    add("--plan", metavar="FILE", help="check the cabling against a point-to-point CSV or an ibnetdiscover dump")
    add("--node-name-map", metavar="FILE", help="names for switches and adapters, by GUID")
    add("--port", metavar="DEVICE[/N]", action="append", dest="ports", help="sweep from this local port; repeatable")
    add("--resample", metavar="S", type=_within(0.1, 86_400.0), help="read the counters again after S seconds")
    add("--smps", metavar="N", type=_within(1, 64), help=f"discovery packets in flight (default: {_DEFAULTS.smps})")
    add(
        "--counter-queries",
        metavar="N",
        type=_within(1, 128),
        help=f"counter queries in flight (default: {_DEFAULTS.counter_queries})",
    )
    add(
        "--mad-timeout",
        metavar="S",
        type=_within(0.01, 10.0),
        help=f"seconds to wait for one answer (default: {_DEFAULTS.timeout})",
    )
    add("--mkey-file", metavar="FILE", help="OpenSM's guid2mkey, for a fabric that M_Keys protect")


def fabric_options_of(arguments: Namespace) -> FabricOptions:
    """An option that only a sweep can use asks for one."""
    of_a_sweep = {
        "ports": tuple(arguments.ports or ()),
        "resample": arguments.resample,
        "smps": arguments.smps,
        "counter_queries": arguments.counter_queries,
        "timeout": arguments.mad_timeout,
        "mkeys": arguments.mkey_file,
    }
    chosen = {name: value for name, value in of_a_sweep.items() if value}
    return FabricOptions(
        sweep=bool(arguments.fabric or chosen),
        plan=arguments.plan or "",
        node_name_map=arguments.node_name_map or "",
        **chosen,
    )


def _within(least: N, most: N) -> Callable[[str], N]:
    def number(text: str) -> N:
        value = type(least)(text)
        if not least <= value <= most:
            raise ArgumentTypeError(f"must be from {least:g} to {most:g}")
        return value

    return number
