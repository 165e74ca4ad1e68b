"""Keeps a few queries in flight, and fewer when they get lost."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable
from itertools import count
from time import monotonic
from typing import Any

from ibdoctor.capture.fabric.wire import Wire

Query = tuple[int, Any, int, Any, Any]
"""How often to try, then the arguments of one of Wire's senders: the target and the attribute come first."""
Task = Generator[Query, bytes | None, None]
"""Yields a query at a time. It gets the answer's data, REFUSED for an error status, or None for silence."""

REFUSED = b""
TRIES = 3

_BUSY = 0x0001
_WITHOUT_DIRECTION = 0x7FFF
_POLL_MILLISECONDS = 10
# A packet that is this late has been dropped, and holds no buffer. Waiting for it would let a few
# silent nodes stall the sweep.
_OVERDUE_SECONDS = 0.025
_OVERDUE_PER_SLOT = 2
_ANSWERS_TO_WIDEN = 32
_LOSSES_THAT_END_ALL_HOPE = 400
# The kernel reports a time-out. This is for when it does not.
_GRACE_SECONDS = 0.8

_transactions = count(1)


class Pump:
    def __init__(self, wire: Wire, send: Callable[..., int], most: int) -> None:
        self.losses: Counter[Any] = Counter()
        """By target, including those that a second try made good."""
        self.last_refusal = 0
        """The status behind the latest REFUSED."""
        self._wire, self._send = wire, send
        self._most = self._window = most
        self._answers_in_a_row = self._losses_in_a_row = 0
        self._waiting: deque[tuple[Task, Query]] = deque()
        self._flying: dict[int, tuple[Task, Query]] = {}
        self._overdue: dict[int, tuple[Task, Query]] = {}
        self._first_seen: dict[int, float] = {}

    def hold_to(self, most: int) -> None:
        self._most = min(self._most, most)
        self._window = min(self._window, most)

    def start(self, task: Task) -> None:
        if query := next(task, None):
            self._waiting.append((task, query))

    def run(self, tasks: Iterable[Task] = ()) -> None:
        """Until these tasks, and all that they start, have ended."""
        for task in tasks:
            self.start(task)
        self._losses_in_a_row = 0
        waiting, flying, receive = self._waiting, self._flying, self._wire.receive
        while waiting or flying or self._overdue:
            while waiting and len(flying) < self._window:
                self._launch(waiting.popleft())
            answer = receive(_POLL_MILLISECONDS)
            if answer is None:
                self._age()
                continue
            timed_out, status, transaction, data = answer
            job = flying.pop(transaction, None) or self._overdue.pop(transaction, None)
            if job is None:
                continue
            if timed_out or status & _BUSY:
                self._lose(job)
                continue
            if self._window < self._most or self._losses_in_a_row:
                self._recover()
            if status & _WITHOUT_DIRECTION:
                self.last_refusal, data = status & _WITHOUT_DIRECTION, REFUSED
            self._resume(job[0], data)

    def _launch(self, job: tuple[Task, Query]) -> None:
        transaction = next(_transactions) & 0xFFFFFFFF
        _, target, attribute, third, fourth = job[1]
        if self._losses_in_a_row >= _LOSSES_THAT_END_ALL_HOPE:
            self._resume(job[0], None)
        elif self._send(transaction, target, attribute, third, fourth) < 0:
            self._lose(job)
        else:
            self._flying[transaction] = job

    def _resume(self, task: Task, data: bytes | None) -> None:
        try:
            self._waiting.append((task, task.send(data)))
        except StopIteration:
            return

    def _lose(self, job: tuple[Task, Query]) -> None:
        task, (tries, target, attribute, third, fourth) = job
        self.losses[target] += 1
        self._losses_in_a_row += 1
        self._answers_in_a_row = 0
        self._window = max(1, self._window // 2)
        if tries > 1:
            self._waiting.append((task, (tries - 1, target, attribute, third, fourth)))
        else:
            self._resume(task, None)

    def _recover(self) -> None:
        self._losses_in_a_row = 0
        self._answers_in_a_row += 1
        if self._answers_in_a_row >= _ANSWERS_TO_WIDEN:
            self._window, self._answers_in_a_row = min(self._most, self._window + 1), 0

    def _age(self) -> None:
        """Runs only while nothing arrives, so a query that is answered never reads the clock."""
        now = monotonic()
        self._first_seen = {each: self._first_seen.get(each, now) for each in (*self._flying, *self._overdue)}
        for transaction, since in self._first_seen.items():
            if now - since > self._wire.timeout + _GRACE_SECONDS:
                self._lose((self._flying if transaction in self._flying else self._overdue).pop(transaction))
            elif (
                now - since > _OVERDUE_SECONDS
                and transaction in self._flying
                and len(self._overdue) < self._most * _OVERDUE_PER_SLOT
            ):
                self._overdue[transaction] = self._flying.pop(transaction)
