"""Runs steps through ClusterShell, over ssh or srun, and frames what they print."""

import re
import shlex
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from ClusterShell.Event import EventHandler
from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet
from ClusterShell.Propagation import RouteResolvingError
from ClusterShell.Task import task_terminate
from ClusterShell.Topology import TopologyError

from ibdoctor.capture.collector import tidied
from ibdoctor.capture.probes.steps import Duet, Step
from ibdoctor.capture.remote import Connection, configured_task
from ibdoctor.model.errors import InputError
from ibdoctor.model.frames import frame

# A step ends itself at its deadline. This much later, the node is taken to be hung.
_GRACE_SECONDS = 20
_MOST_LINES, _LONGEST_LINE = 10_000, 2000
_READY = re.compile(r"ready (\d{1,5})")
_SRUN = "srun --overlap --whole --nodes=1 --ntasks=1 --ntasks-per-node=1 --mpi=none --cpu-bind=none --quiet"
_SHELL = "sh -s"


def run_steps(work: Sequence[Step | Duet], keep: Callable[[str], None], via: str, connection: Connection) -> None:
    """Gives `keep` each step's section as it ends. Whatever ends this call also ends the remote processes."""
    batch = _Batch(via, keep)
    try:
        batch.task = configured_task(connection)
        # A server holds its place until its client has run, so there must be room for both.
        room = 2 * sum(isinstance(each, Duet) for each in work)
        batch.task.set_info("fanout", max(batch.task.info("fanout"), room))
        for each in work:
            batch.start(_Server(batch, each) if isinstance(each, Duet) else _Listener(batch, each))
        batch.task.resume()
    except (TopologyError, RouteResolvingError) as error:
        raise InputError(f"the gateway topology is wrong: {error}") from error
    finally:
        batch.is_over = True
        task_terminate()


class _Batch:
    def __init__(self, via: str, keep: Callable[[str], None]) -> None:
        self._via, self.keep = via, keep
        self.task: Any = None
        self.is_over = False

    def start(self, listener: "_Listener") -> None:
        step, command, nodes = listener.step, _SHELL, None
        if self._via == "srun" and not step.runs_here:
            command = f"exec {_SRUN} --nodelist={shlex.quote(step.node)} {_SHELL}"
        elif not step.runs_here:
            nodes = NodeSet(step.node, resolver=RESOLVER_NOGROUP)
        listener.worker = self.task.shell(command, nodes=nodes, handler=listener, timeout=step.seconds + _GRACE_SECONDS)
        listener.worker.write(step.script.encode(errors="surrogateescape"))


class _Listener(EventHandler):  # type: ignore[misc]
    def __init__(self, batch: _Batch, step: Step, afterwards: Callable[[], None] | None = None) -> None:
        super().__init__()
        self.step = step
        self.worker: Any = None
        self._batch, self._afterwards = batch, afterwards
        self._lines: deque[str] = deque(maxlen=_MOST_LINES)
        self._status = 0

    def ev_read(self, _worker: object, _node: str, _stream: str, message: bytes) -> None:
        self._lines.append(message[:_LONGEST_LINE].decode(errors="replace").replace("\0", "").rstrip("\r"))

    def ev_hup(self, _worker: object, _node: str, status: int | None) -> None:
        self._status = status or 0

    def ev_close(self, _worker: object, timed_out: bool) -> None:
        if self._batch.is_over:
            return
        if timed_out:
            self._lines.append(f"no answer in {self.step.seconds + _GRACE_SECONDS} s")
        text = "\n".join(self._lines)
        if self.step.header:
            # Only a step's own status 1 asks for its text to be read as a log; ssh's complaints are about this machine.
            self._batch.keep(frame(self.step.node, self.step.header, time.time(), text, int(self._status == 1)))
        else:
            self._batch.keep(tidied(text.encode(), self.step.node, self._last_words()).decode())
        if self._afterwards:
            self._afterwards()

    def _last_words(self) -> str:
        return next((line.strip() for line in reversed(self._lines) if re.search(r"\w", line)), "it said nothing")


class _Server(_Listener):
    """Starts the client once it is ready or has given up, and stops when the client has ended."""

    def __init__(self, batch: _Batch, duet: Duet) -> None:
        super().__init__(batch, duet.server, self._ended)
        self._duet = duet
        self._has_client = self._has_ended = False

    def ev_read(self, worker: object, node: str, stream: str, message: bytes) -> None:
        super().ev_read(worker, node, stream, message)
        if ready := _READY.fullmatch(self._lines[-1]):
            self._start_client(ready[1])

    def _ended(self) -> None:
        self._has_ended = True
        self._start_client("")

    def _start_client(self, port: str) -> None:
        if not self._has_client:
            self._has_client = True
            self._batch.start(_Listener(self._batch, self._duet.client(port, self._last_words()), self._stop))

    def _stop(self) -> None:
        if not self._has_ended:
            self.worker.set_write_eof()
