"""Why a host crashes or resets."""

import re
from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.events import Event
from ibdoctor.model.evidence import Fact
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Complaint
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.system import BoardEvent, CrashRecords, KernelTrace

_RDMA_FRAME = re.compile(
    r"\[(?:mlx[45]_|ib_|rdma_|iw_cm|\w*rdma|ko2iblnd|hfi1)|^(?:mlx[45]|mthca|qib|hfi1|ipoib|ib|rdma|svc_rdma|rpcrdma|xprt_rdma)_"
)
_RDMA_SOURCE = re.compile(r"drivers/infiniband/|/mellanox/|/xprtrdma/|mlnx-ofa_kernel|mlnx-ofed-kernel")
_FIRMWARE_COMMAND = re.compile(r"_*(?:mlx[45]_)?cmd")
_FATAL_BOARD_EVENT = re.compile(
    r"uncorrectable|\bIERR\b|CATERR|machine check|thermal trip|\bMCERR|bus fatal|PCI [SP]ERR", re.IGNORECASE
)
_NOT_THE_CODE = re.compile(r"machine check|hardware error|out of memory|sysrq", re.IGNORECASE)


def rdma_frames(trace: KernelTrace) -> list[Fact[str]]:
    return [frame for frame in trace.frames if _RDMA_FRAME.search(frame.value)]


@each_host
def traces(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    """Only frames count: 'Modules linked in' names every module, whatever crashed."""
    for trace in host.all(KernelTrace):
        if not trace.fatal or not trace.frames or _NOT_THE_CODE.search(trace.headline.text):
            continue
        if frames := rdma_frames(trace):
            yield shows(
                "host.crash-in-rdma",
                host.subject(),
                f"The kernel crashed in {frames[0].value}.",
                trace.headline,
                *frames[:2],
            )
        else:
            frame = trace.frames[0]
            yield shows(
                "host.crash-elsewhere",
                host.subject(),
                f"The kernel crashed in {frame.value}, with no RDMA frame in the trace.",
                trace.headline,
                frame,
            )
            for finding in ("host.crash-in-rdma", "nfs.rdma-unstable-kernel"):
                yield rules_out(finding, host.subject(), "the trace has no RDMA frame")


@each_host
def survived_traces(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """Warnings, hung tasks and failed allocations that passed through the RDMA stack."""
    for trace in host.all(KernelTrace):
        headline, frames = trace.headline.text, rdma_frames(trace)
        if trace.fatal or not frames:
            continue
        proof, place = (trace.headline, frames[0]), frames[0].value
        if "allocation failure" in headline:
            yield hints("host.out-of-memory", host.subject(), f"An allocation failed in {place}.", *proof)
        elif _RDMA_SOURCE.search(headline):
            stance = suggests if cluster.said(*Complaint) else hints
            yield stance("driver.bug", host.subject(), f"The kernel warns of a broken assumption in {place}.", *proof)
        elif "blocked for" in headline or "lockup" in headline:
            waits_for_firmware = any(_FIRMWARE_COMMAND.match(frame.value) for frame in frames)
            finding = "adapter.firmware-fault" if waits_for_firmware else "driver.bug"
            yield hints(finding, host.subject(), f"A task is stuck in {place}.", *proof)


@each_host
def board_errors(host: Host, cluster: Cluster) -> Iterator[Observation]:
    """An event log reaches back years, so it proves a cause only for a host that is said to crash."""
    stance = shows if cluster.said(Complaint.CRASH) else suggests
    fatal = [each for each in host.all(BoardEvent) if _FATAL_BOARD_EVENT.search(f"{each.sensor} {each.event}")]
    if fatal:
        events = "; ".join(list(dict.fromkeys(f"{each.sensor}: {each.event}" for each in fatal))[-3:])
        yield stance(
            "host.machine-check",
            host.subject(),
            f"The board logged {events}.",
            *(each.quote for each in fatal[-3:]),
            count=len(fatal),
        )


def unrecorded_crashes(cluster: Cluster) -> Iterator[Observation]:
    complaint = cluster.said(Complaint.CRASH)
    if complaint is None or any(trace.fatal for _, trace in cluster.all(KernelTrace)):
        return
    if any(event.signature.shows == "host.machine-check" for _, event in cluster.all(Event)):
        return
    yield suggests(
        "host.crash-unrecorded",
        EVERYWHERE,
        "A host crashes or resets, and the report holds no kernel trace.",
        complaint.quote,
    )
    for host in cluster.hosts:
        armed = next((each.armed for each in host.all(CrashRecords) if each.armed), None)
        dumps = next((each.dumps for each in host.all(CrashRecords) if each.dumps), None)
        if armed and armed.value and dumps and not dumps.value:
            detail = "kdump is armed and wrote nothing, which points to a reset by the hardware."
            yield hints("host.machine-check", host.subject(), detail, armed, dumps)
            yield rules_out(
                "nfs.rdma-unstable-kernel", EVERYWHERE, "kdump was armed and would have caught a kernel crash"
            )


CHECKS = (traces, survived_traces, board_errors, unrecorded_crashes)
