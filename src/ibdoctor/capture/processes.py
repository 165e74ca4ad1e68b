"""Runs a script in a child that may hang, and keeps what it printed."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ibdoctor.model.errors import InputError


class Child:
    """Starts at once, so that the caller can do other work before it asks for the output."""

    def __init__(self, command: Sequence[str], stdin: str, environment: Mapping[str, str] | None = None) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env=environment, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"cannot run {command[0]}: {error.strerror}") from error
        self.output = bytearray()
        assert self._process.stdin
        with suppress(BrokenPipeError), self._process.stdin as stream:
            stream.write(stdin.encode(errors="surrogateescape"))

    def wait(self, seconds: float) -> bool:
        """Whether it finished in time. Either way, and on Ctrl-C, nothing of it is left running."""
        deadline = time.monotonic() + seconds
        assert self._process.stdout
        with self._process.stdout as stream, selectors.DefaultSelector() as selector:
            selector.register(stream, selectors.EVENT_READ)
            try:
                while (left := deadline - time.monotonic()) > 0 and selector.select(left):
                    if not (data := os.read(stream.fileno(), 1 << 16)):
                        return True
                    self.output += data
                return False
            finally:
                self._end()

    def _end(self) -> None:
        # TERM first, so that srun can cancel its step.
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
