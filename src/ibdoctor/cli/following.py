"""Those who hear of each of a watch's diagnoses: the terminal or journal, a textfile, an HTTP endpoint."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ibdoctor.cli import output
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.errors import InputError
from ibdoctor.model.history import clock_time
from ibdoctor.reports import wording

Listener = Callable[[Diagnosis], None]
_LOOPBACK = "127.0.0.1"
_MOST_LINES_OF_A_SAMPLE = 20
_HIGHEST_PORT = 65535


class Announcer:
    """Says on standard error what has changed since the sample before."""

    def __init__(self, *, findings: bool) -> None:
        self._with_findings = findings
        self._standing: dict[tuple[str, str], str] = {}
        self._gaps: set[str] = set()

    def announce(self, diagnosis: Diagnosis) -> None:
        gaps = [wording.gap_text(gap) for gap in diagnosis.not_checked if gap.requested]
        for gap in (each for each in gaps if each not in self._gaps):
            output.warn(gap)
        self._gaps = set(gaps)
        lines = list(self._changes(diagnosis)) if self._with_findings else []
        if len(lines) > _MOST_LINES_OF_A_SAMPLE:
            lines[_MOST_LINES_OF_A_SAMPLE:] = [f"and {len(lines) - _MOST_LINES_OF_A_SAMPLE:,} more changes"]
        for line in lines:
            print(f"{clock_time(time.time())}  {wording.printable(line)}", file=sys.stderr)

    def _changes(self, diagnosis: Diagnosis) -> Iterator[str]:
        before, self._standing = self._standing, {}
        for finding in (each for each in diagnosis.findings if not each.past and not each.candidate):
            for instance in finding.instances:
                key = finding.id, instance.subject.label
                self._standing[key] = badge = wording.badge(finding)
                if before.get(key) != badge:
                    yield f"{badge} {finding.id} {instance.subject.label}: {instance.detail}"
        yield from (f"CLEARED {name} {label}" for name, label in before if (name, label) not in self._standing)


def write_textfile(path: str) -> Listener:
    """A path that is wrong from the start is an error. A disk that fills later must not end the watch."""
    from ibdoctor.reports.prometheus import render_prometheus

    last_failure: str | None = None

    def write(diagnosis: Diagnosis) -> None:
        nonlocal last_failure
        try:
            output.write(render_prometheus(diagnosis), path)
            last_failure = ""
        except InputError as error:
            if last_failure is None:
                raise
            if last_failure != str(error):
                output.warn(last_failure := str(error))

    return write


@contextmanager
def metrics_endpoint(listen: str) -> Iterator[Listener]:
    from prometheus_client import start_http_server

    from ibdoctor.reports.prometheus import Metrics

    address, _, port = listen.rpartition(":")
    if not (port.isascii() and port.isdecimal() and 0 < int(port) <= _HIGHEST_PORT):
        raise InputError(f"--listen {listen!r} names no port; write 9799, or 0.0.0.0:9799 to let other hosts in")
    metrics = Metrics()
    try:
        server, _ = start_http_server(int(port), address.strip("[]") or _LOOPBACK, metrics.registry)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {listen}: {getattr(error, 'strerror', error)}") from error
    with server:
        try:
            yield metrics.show
        finally:
            server.shutdown()
