"""Runs commands on many nodes through ClusterShell, as clush would with the site's configuration."""

import math
import os
import re
import resource
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ibdoctor.model import limits
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Value

_MOST_OUTPUT_BYTES = 16 * limits.MIB
_MOST_ERROR_LINES = 50
_GATEWAY_SECONDS = 60
_CLUSH_SETTINGS = ("ssh_user", "ssh_path", "ssh_options", "rsh_path", "rsh_options", "fanout", "connect_timeout")


class Connection(Value, frozen=True):
    """How to reach nodes. What is left empty comes from clush.conf, topology.conf and ssh's own files."""

    ssh_user: str = ""
    ssh_options: str = ""
    fanout: int = 0
    topology: str = ""


class Reply(Value, frozen=True):
    node: str
    output: bytes
    errors: bytes
    status: int | None
    """None where the command did not finish."""
    failure: str
    """Why the status is not 0, in words that nodes with the same trouble share."""


def run_on(
    commands: Mapping[str, str],
    on_reply: Callable[[Reply], None],
    *,
    seconds: float,
    stdin: str = "",
    connection: Connection | None = None,
) -> bool:
    """Runs each node's command, with `seconds` for each. Every node gets one Reply, whatever happens.

    Returns False if Ctrl-C cut it short.
    """
    from ClusterShell.Topology import TopologyError

    if odd := next((node for node in commands if not is_plain_name(node)), None):
        raise InputError(f"{odd!r} is not a host name")
    replies = _Replies(commands, on_reply)
    try:
        while replies.waiting and (cut_off := _attempt(commands, replies, seconds, stdin, connection or Connection())):
            replies.give_up(cut_off, "its gateway cannot be reached")
    except KeyboardInterrupt:
        replies.give_up(replies.waiting, "interrupted")
        return False
    except TopologyError as error:
        raise InputError(f"the gateway topology is wrong: {error}") from error
    except OSError as error:
        raise InputError(f"cannot run {error.filename or 'ssh'}: {error.strerror}") from error
    replies.give_up(replies.waiting, f"no answer in {seconds:g} s")
    return True


def _attempt(
    commands: Mapping[str, str], replies: "_Replies", seconds: float, stdin: str, connection: Connection
) -> list[str]:
    """One dead gateway makes ClusterShell drop the whole run. Returns the nodes that were behind it."""
    from ClusterShell import Task
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet
    from ClusterShell.Propagation import RouteResolvingError

    def has_route(node: str) -> bool:
        try:
            list(task.router.dispatch(NodeSet(node)))
        except RouteResolvingError:
            return False
        return True

    by_command: dict[str, list[str]] = {}
    for node in replies.restart():
        by_command.setdefault(commands[node], []).append(node)
    try:
        task, handler = configured_task(connection), _handler(replies)
        for command, nodes in by_command.items():
            nodeset = NodeSet.fromlist(nodes, resolver=RESOLVER_NOGROUP)
            worker = task.shell(command, nodes=nodeset, handler=handler, timeout=seconds, stderr=True)
            if stdin:
                worker.write(stdin.encode())
            worker.set_write_eof()
        # Each node has its own deadline; this one is for a gateway that hangs.
        task.resume(timeout=seconds * math.ceil(len(commands) / task.info("fanout")) + _GATEWAY_SECONDS)
    except RouteResolvingError:
        return [node for node in replies.waiting if not has_route(node)] or list(replies.waiting)
    except Task.TimeoutError:
        pass
    finally:
        Task.task_terminate()
    return []


def is_plain_name(node: str) -> bool:
    """Anything else could be taken for an option or a pattern, by ssh or by a shell."""
    return node[:1].isalnum() and node.isascii() and all(each.isalnum() or each in "._-:" for each in node)


class _Replies:
    def __init__(self, nodes: Iterable[str], on_reply: Callable[[Reply], None]) -> None:
        self.waiting: dict[str, tuple[bytearray, list[bytes]]] = {node: (bytearray(), []) for node in nodes}
        self._on_reply = on_reply

    def restart(self) -> list[str]:
        self.waiting = {node: (bytearray(), []) for node in self.waiting}
        return list(self.waiting)

    def read(self, node: str, stream: str, line: bytes) -> None:
        if node in self.waiting:
            output, errors = self.waiting[node]
            if stream != "stdout":
                errors[:] = (*errors[-_MOST_ERROR_LINES:], line)
            elif len(output) < _MOST_OUTPUT_BYTES:
                output += line + b"\n"

    def ended(self, node: str, status: int | None, failure: str = "") -> None:
        if node in self.waiting:
            output, errors = self.waiting.pop(node)
            if status:
                last = next((line for line in reversed(errors) if line.strip()), b"").decode(errors="replace")
                failure = re.sub(rf"(?: host)? {re.escape(node)}\b", "", last.strip())[:200] or f"exit status {status}"
            self._on_reply(Reply(node, bytes(output), b"\n".join(errors), status, failure))

    def give_up(self, nodes: Iterable[str], failure: str) -> None:
        for node in list(nodes):
            self.ended(node, None, failure)


def _handler(replies: _Replies) -> Any:
    from ClusterShell.Event import EventHandler

    class Handler(EventHandler):  # type: ignore[misc]
        def ev_read(self, _worker: object, node: str, stream: str, line: bytes) -> None:
            replies.read(str(node), stream, line)

        def ev_hup(self, _worker: object, node: str, status: int) -> None:
            # ClusterShell gives this status to the nodes of a run that it drops.
            if status != os.EX_PROTOCOL:
                replies.ended(str(node), status)

    return Handler()


def configured_task(connection: Connection) -> Any:
    """This thread's ClusterShell task. The caller ends it with `task_terminate`."""
    import logging
    from configparser import Error

    from ClusterShell.CLI.Config import ClushConfig, ClushConfigError
    from ClusterShell.Task import task_self

    class NoOptions(Namespace):
        option = ()

        def __getattr__(self, name: str) -> None:
            return None

    # Or its remarks would land in the middle of the report.
    logging.getLogger("ClusterShell").addHandler(logging.NullHandler())
    task = task_self()
    try:
        config = ClushConfig(NoOptions())
        for name in _CLUSH_SETTINGS:
            if value := getattr(connection, name, None) or getattr(config, name):
                task.set_info(name, value)
    except (ClushConfigError, Error) as error:
        raise InputError(f"clush.conf: {error}") from error
    task.set_default("stdout_msgtree", False)
    task.set_default("stderr_msgtree", False)
    if connection.topology:
        task.load_topology(connection.topology)
    # Each connection takes three descriptors.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return task
