"""What the ranks of a job logged and ran with, gathered across hosts."""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import NamedTuple

from ibdoctor.checks.check import Check
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.documents import Standing
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import Fact, Quote
from ibdoctor.model.host import Host
from ibdoctor.model.jobs import Setting
from ibdoctor.model.machine import Machine
from ibdoctor.model.observations import Observation
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subjects import Subject

TRANSPORT_ERRORS = ("retry", "work-error")
AFTERMATH = ("flush", "peer-lost", "watchdog")
"""What the surviving ranks print, whatever went wrong."""
TCP_FAILURES = ("launch-failed", "tcp-failed", "tcp-no-route", "nccl-connect-failed")
_SETUP_FAILURES = (
    "no-path", "nccl-no-path", "no-memory", "registration-failed", "no-common-transport", "ucx-unreachable",
    "ucx-refused", "psm3-failed", "ofi-failed", "pml-mismatch", "launch-cause", "unknown-error",
)  # fmt: skip
_COMPLAINTS_OF_FAILURE = (Complaint.JOB_FAILS, Complaint.HANG, Complaint.ONE_DIRECTION)


class Logged(NamedTuple):
    host: Host
    event: Event

    @property
    def quote(self) -> Quote:
        return self.event.quote

    @property
    def subject(self) -> Subject:
        return self.host.event_subject(self.event)

    def value(self, name: str) -> str:
        return self.event.values.get(name, "")


class Job:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    def logged(self, *names: str) -> list[Logged]:
        return [Logged(*pair) for pair in self.cluster.events(*names)]

    def first(self, *names: str) -> Logged | None:
        return next((Logged(*pair) for pair in self.cluster.events(*names)), None)

    def by_host(self, *names: str) -> dict[str, Logged]:
        """The last of these messages from each host."""
        return {each.host.name: each for each in self.logged(*names)}

    def setting(self, *names: str) -> Fact[str] | None:
        """Of several runs in one report, the last is the one in question."""
        return next((fact for name in names for fact in reversed(self._settings.get(name, {}).values())), None)

    def hosts_setting(self, name: str) -> list[tuple[Host, Fact[str]]]:
        values = self._settings.get(name, {})
        return [(host, values[host.name]) for host in self.cluster.hosts if host.name in values]

    @cached_property
    def failure(self) -> Quote | None:
        found = self.first(*TRANSPORT_ERRORS, *AFTERMATH, *TCP_FAILURES, *_SETUP_FAILURES)
        vague = (self.cluster.said(Remark.MPI_JOB) or "job log" in self.cluster.tools) and self.cluster.said(
            Remark.FAILURE
        )
        said = self.cluster.said(*_COMPLAINTS_OF_FAILURE) or vague
        return found.quote if found else said.quote if said else None

    @cached_property
    def one_way(self) -> Quote | None:
        """Said outright, or by telling what happens when it is started on each of two nodes."""
        starts = {each.value.lower(): each.quote for each in self.cluster.all_said(Remark.STARTED_ON)}
        said = self.cluster.said(Complaint.ONE_DIRECTION)
        return said.quote if said else list(starts.values())[-1] if len(starts) == 2 and self.failure else None

    @cached_property
    def slowness(self) -> Quote | None:
        said = self.cluster.said(Complaint.SLOW)
        return said and said.quote

    @property
    def trouble(self) -> Quote | None:
        return self.failure or self.slowness

    @cached_property
    def is_scanned(self) -> bool:
        return any(self.cluster.all(Machine))

    @cached_property
    def is_in_question(self) -> bool:
        """A scan lists whatever is installed, used or not. A person shows what the job uses."""
        named = any(host.standing is Standing.FAILING for host in self.cluster.hosts)
        return bool(self.trouble) or named or not self.is_scanned

    @cached_property
    def has_infiniband(self) -> bool:
        return any(host.infiniband_ports() for host in self.cluster.hosts)

    @cached_property
    def _settings(self) -> dict[str, dict[str, Fact[str]]]:
        table: dict[str, dict[str, Fact[str]]] = {}
        for host, setting in self.cluster.all(Setting):
            table.setdefault(setting.name, {})[host.name] = setting.value
        for each in self.logged("nccl-setting"):
            table.setdefault(each.value("variable"), {})[each.host.name] = Fact(each.value("value"), each.quote)
        return table


def of_the_job(*checks: Callable[[Job], Iterable[Observation]]) -> tuple[Check, ...]:
    def on_cluster(check: Callable[[Job], Iterable[Observation]]) -> Check:
        return wraps(check)(lambda cluster: check(Job(cluster)))

    return tuple(map(on_cluster, checks))


def is_on(setting: Fact[str] | None) -> bool:
    return setting is not None and setting.value.lower() in ("1", "true", "yes", "on")


def listed_in(setting: Fact[str] | None) -> list[str]:
    """The members of a comma-separated setting, unless it is one that excludes."""
    return setting.value.split(",") if setting and setting.value and not setting.value.startswith("^") else []
