"""The options that name nodes and say how to reach them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from ibdoctor.cli.numbers import positive
from ibdoctor.model.errors import InputError
from ibdoctor.model.nodesets import expand
from ibdoctor.workflows.scan import Connection


def add_connection_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reaching nodes (default: as in clush.conf and ~/.ssh/config)")
    group.add_argument("-l", "--user", metavar="NAME", default="", help="log in as this user")
    group.add_argument("--ssh-options", metavar="TEXT", default="", help="as in --ssh-options='-F lab.conf'")
    group.add_argument("--fanout", metavar="N", type=positive, default=0, help="connections at a time")
    group.add_argument("--topology", metavar="FILE", default="", help="ClusterShell's tree of gateways")


def connection_of(arguments: Namespace) -> Connection:
    fanout = arguments.fanout and max(1, int(arguments.fanout))
    return Connection(arguments.user, arguments.ssh_options, fanout, arguments.topology)


def nodes_of(nodesets: Sequence[str] | None) -> list[str]:
    nodes = list(dict.fromkeys(node for each in nodesets or () for node in expand(each)))
    if nodesets and not nodes:
        raise InputError(f"the node set {','.join(nodesets)!r} is empty")
    return nodes
