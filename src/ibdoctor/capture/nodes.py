"""Runs the collector on many nodes: over ssh, or inside a Slurm job."""

import os
import re
from collections.abc import Callable, Sequence

from ibdoctor.capture.collector import script, tidied
from ibdoctor.capture.processes import Child
from ibdoctor.capture.remote import Connection, Reply, run_on
from ibdoctor.capture.scans import held
from ibdoctor.model import frames
from ibdoctor.model.documents import Document
from ibdoctor.model.errors import InputError
from ibdoctor.model.nodesets import expand

# Every node looks up the same few names: all of them would be quadratic, and hard on DNS.
_NAMES_LOOKED_UP = 8
_SQUEUE_SECONDS = 30
_NO_COLLECTION = "it did not run the collector"


def collect_over_ssh(
    nodes: Sequence[str],
    *,
    seconds: float,
    excluded: Sequence[str] = (),
    sudo: bool = False,
    connection: Connection | None = None,
    on_node: Callable[[], object] | None = None,
) -> tuple[list[Document], bool]:
    """One document for each node, in their order, and whether the run went to its end."""
    documents: dict[str, Document] = {}

    def keep(reply: Reply) -> None:
        documents[reply.node] = held(reply.node, tidied(reply.output, reply.node, reply.failure or _NO_COLLECTION))
        if on_node:
            on_node()

    text = script(excluded=excluded, peers=_sample(nodes), sudo=sudo)
    finished = run_on(dict.fromkeys(nodes, "sh -s"), keep, seconds=seconds, stdin=text, connection=connection)
    return [documents[node] for node in nodes if node in documents], finished


def collect_in_job(job: str, *, seconds: float, excluded: Sequence[str] = ()) -> tuple[list[Document], bool]:
    number, nodes = _allocation(job)
    count = len(nodes)
    command = f"srun --jobid={number} --overlap -N{count} -n{count} --ntasks-per-node=1 --mpi=none --label /bin/sh"
    text = script(excluded=excluded, peers=_sample(nodes), job=number)
    child, finished = Child(command.split(), text, {**os.environ, "IBDOCTOR_STEP": "1"}), True
    try:
        failure = "" if child.wait(seconds) else f"no answer in {seconds:g} s"
    except KeyboardInterrupt:
        failure, finished = "interrupted", False
    outputs, complaint = _by_node(bytes(child.output))
    failure = failure or complaint or _NO_COLLECTION
    return [held(node, tidied(outputs.get(node, b""), node, failure)) for node in nodes], finished


def _allocation(job: str) -> tuple[str, list[str]]:
    """The job's plain number, which a task of an array has too, and its nodes."""
    if not re.fullmatch(r"\d+(?:[_+]\d+)?", job):
        raise InputError(f"{job!r} is not a Slurm job id")
    squeue = Child(["squeue", "--noheader", f"--jobs={job}", "--format=%A %T %N"], "")
    squeue.wait(_SQUEUE_SECONDS)
    answer = squeue.output.decode(errors="replace").strip()
    running = re.search(r"^(\d+) RUNNING (\S+)", answer, re.MULTILINE)
    if running is None:
        raise InputError(f"job {job} is not running" + (f"; squeue says: {answer[:200]}" if answer else ""))
    return running[1], expand(running[2], groups=False)


def _by_node(output: bytes) -> tuple[dict[str, bytes], str]:
    """Undoes srun's labels, which number the tasks. Also returns srun's own last word."""
    tasks: dict[int, list[bytes]] = {}
    complaint = b""
    for line in output.split(b"\n"):
        label, _, text = line.partition(b": ")
        if label.strip().isdigit():
            tasks.setdefault(int(label), []).append(text)
        elif line.strip():
            complaint = line
    texts = (b"\n".join(lines) for lines in tasks.values())
    named = ((frames.HEADER.search(text.decode(errors="replace")), text) for text in texts)
    return {header["host"]: text for header, text in named if header}, complaint.decode(errors="replace")[:200]


def _sample(nodes: Sequence[str]) -> list[str]:
    names = [node for node in nodes if node[0].isalpha() and ":" not in node]
    return names[:: -(-len(names) // _NAMES_LOOKED_UP)] if len(names) > 1 else []
