"""The steps of one trial of each test."""

import secrets
import shlex
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ibdoctor.capture.probes.mpi import MpiJob
from ibdoctor.capture.probes.steps import Duet, Step, header, step
from ibdoctor.model.probes import Endpoint, ProbeTest

# -F: a processor that scales its clock is no reason to stop. The last two are the result's column and unit.
_PERFTEST = {
    ProbeTest.BANDWIDTH: ("ib_write_bw -F --report_gbits -q 2 -D 2", 4, "Gb/s"),
    ProbeTest.LATENCY: ("ib_send_lat -F -n 200", 5, "us"),
}
NEEDS = {ProbeTest.IPOIB: "ping"} | {test: command.split()[0] for test, (command, _, _) in _PERFTEST.items()}
"""The program without which a node can take no part."""


def describe(test: ProbeTest, launcher: str) -> str:
    if test in _PERFTEST:
        return f"{_PERFTEST[test][0]} -d DEVICE -i PORT, on every rail"
    return {
        ProbeTest.LAUNCH: "getent ahostsv4 PEER; ssh PEER true; a TCP connection to a port that PEER opens",
        ProbeTest.IPOIB: "ping -M do at the interface's MTU, on every IPoIB subnet",
        ProbeTest.MPI: f"{launcher} PROGRAM, with a small exchange that mpicc builds",
    }[test]


class TrialSteps:
    """For one round of one test on one rail."""

    def __init__(self, test: ProbeTest, rail: str, number: int, patience: int, mpi: MpiJob | None) -> None:
        self._test, self._patience, self._mpi = test, patience, mpi
        self._fields: dict[str, object] = {"test": test.value, "round": number, "rail": rail}

    def between(self, sender: Endpoint, receiver: Endpoint) -> Step | Duet:
        if sender.ipoib and receiver.ipoib:
            call = ("ipoib", sender.ipoib.address.ip, receiver.ipoib.address.ip, sender.ipoib.mtu)
            return self._client(sender, receiver, "ipoib", call)
        if self._test is ProbeTest.LAUNCH:
            return Duet(
                self._server(receiver, "launch", ("listen",)),
                lambda port, said: self._client(sender, receiver, "launch", ("launch",), _told(port, said)),
            )
        if self._test is ProbeTest.MPI and self._mpi:
            return self._exchange(sender, receiver, self._mpi)
        command, column, unit = _PERFTEST[self._test]
        measure = ("measure", self._test.value, column, unit, *_on_port(command, sender))
        return Duet(
            self._server(receiver, "perftest", ("serve", *_on_port(command, receiver))),
            lambda port, said: self._client(sender, receiver, "perftest", measure, _told(port, said)),
        )

    def _exchange(self, sender: Endpoint, receiver: Endpoint, job: MpiJob) -> Duet:
        call = ("exchange", job.program, *job.command(sender.place.node, receiver.place.node))

        mark = {"job": secrets.token_hex(8)}

        def client(port: str, said: str) -> Step:
            # Slurm finds its nodes without their names.
            variables = mark | _told(port, said) | ({"peer_addresses": ""} if job.starts_here else {})
            exports = () if job.starts_here else job.environment
            return replace(self._client(sender, receiver, "mpi", call, variables, exports), runs_here=job.starts_here)

        return Duet(self._server(receiver, "mpi", ("host", job.program), mark), client)

    def _server(
        self, receiver: Endpoint, library: str, call: Sequence[object], variables: Mapping[str, str] | None = None
    ) -> Step:
        title, known = header("server", self._fields), {"device": receiver.place.device}
        return step(receiver.place.node, title, library, call, self._patience, known | dict(variables or {}))

    def _client(
        self,
        sender: Endpoint,
        receiver: Endpoint,
        library: str,
        call: Sequence[object],
        variables: Mapping[str, str] | None = None,
        exports: Sequence[tuple[str, str]] = (),
    ) -> Step:
        known = {
            "label": f"{sender.place.label} -> {receiver.place.label}",
            "device": sender.place.device,
            "peer": receiver.place.node,
            "peer_addresses": " ".join(str(each.address.ip) for each in receiver.survey.routable) or "unknown",
        }
        title = self.title(sender, receiver)
        return step(sender.place.node, title, library, call, self._patience, known | dict(variables or {}), exports)

    def title(self, sender: Endpoint, receiver: Endpoint) -> str:
        fields = self._fields | {"peer": receiver.place.node}
        for prefix, end in (("", sender), ("peer-", receiver)):
            own: dict[str, object] = {"device": end.place.device, "port": end.place.port}
            own["interface"] = end.place.interface
            own["hostname"] = self._test is ProbeTest.MPI and end.survey.hostname
            fields |= {prefix + name: value for name, value in own.items()}
        return header("trial", fields)


def _told(port: str, said: str) -> dict[str, str]:
    return {"port": port, "server_said": said}


def _on_port(command: str, endpoint: Endpoint) -> list[str]:
    return [*shlex.split(command), "-d", endpoint.place.device, "-i", str(endpoint.place.port)]
