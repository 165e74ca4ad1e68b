"""sysfs files that were listed from their own folder, so that only their names tell what they are."""

import re
from collections import Counter
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.hardware import CounterSample, Port
from ibdoctor.model.subnet import VirtualFunction
from ibdoctor.model.system import ModuleParameter
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.collected.sysfs_adapters import COUNTER_FILES

# '<' marks the earlier reading in a diff; the '>' of the later one has gone as mail quoting.
_COUNTER = re.compile(r"(?:< |\./)?(\w++):\s*+(\d{1,20})$")
_MTT = re.compile(r"\b(log_num_mtt|log_mtts_per_seg)[:= ][\s=\"]*+(\d{1,2})\b")
_FUNCTION = re.compile(r"(?:\S{0,200}/sriov/)?(\d{1,3})/(port|policy):(\S++)$")


def read(block: Block) -> Iterator[Value]:
    if not block.ran("sysfs"):
        yield from _counters(block)
        yield from _parameters(block)
        yield from _functions(block)


def _counters(block: Block) -> Iterator[Port]:
    samples: list[dict[str, Fact[int]]] = []
    seen: Counter[str] = Counter()
    for line in block.lines:
        if (match := _COUNTER.match(line.body)) and (name := COUNTER_FILES.get(f"counters/{match[1]}")):
            if seen[name] == len(samples):
                samples.append({})
            samples[seen[name]][name] = Fact(int(match[2]), line)
            seen[name] += 1
    if samples:
        yield Port("", 0, samples=tuple(map(CounterSample, samples)))


def _parameters(block: Block) -> Iterator[ModuleParameter]:
    catted = block.command.rpartition("/")[2] if block.ran("cat") else ""
    for line in block.lines:
        text = f"{catted}:{line.body}" if line.body.isdecimal() else line.body
        yield from (ModuleParameter(name, Fact(int(value), line)) for name, value in _MTT.findall(text))


def _functions(block: Block) -> Iterator[VirtualFunction]:
    files: dict[int, dict[str, Line]] = {}
    for line in block.lines:
        if match := _FUNCTION.match(line.body):
            files.setdefault(int(match[1]), {})[match[2]] = line
    for index, each in files.items():
        if policy := each.get("policy"):
            guid = values.guid(each["port"].body[-23:]) if "port" in each else None
            state = "disable" if policy.body.endswith("Down") else "auto"
            yield VirtualFunction(each["port"] if guid == 0 else policy, "the adapter", index, guid, state)
