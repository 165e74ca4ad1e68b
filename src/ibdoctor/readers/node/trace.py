"""Kernel oopses, panics and warnings, with their frames."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact
from ibdoctor.model.system import KernelTrace
from ibdoctor.readers.blocks import Block, Line

_FATAL = re.compile(
    r"BUG: (?:unable to handle|kernel NULL)|kernel BUG at|general protection fault(?!.* ip:)|Kernel panic|Oops[: ]"
    r"|Unable to handle kernel|invalid opcode: 0|PANIC: "
)
_SURVIVED = re.compile(
    r"WARNING: (?:at|CPU)|INFO: (?:task|rcu)|soft lockup|invoked oom-killer|page allocation failure|BUG: s[cl]"
)
_FRAME = re.compile(
    r"(?P<unsure>\? )?(?<![\w.])(?P<function>[\w.]++)\+0x[0-9a-f]+/0x[0-9a-f]+(?P<module> \[\w+)?"
    r"|#\d+ \[\w+\] (?P<by_crash>[\w.]++) at \w+(?P<crash_module> \[\w+)?"
)
_MOST_LINES_BETWEEN_FRAMES = 60
_MOST_FRAMES = 64


def read(block: Block) -> Iterator[KernelTrace]:
    headline: Line | None = None
    fatal, quiet = False, 0
    frames: list[Fact[str]] = []
    for line in block.lines:
        is_fatal = bool(_FATAL.search(line.body))
        # One crash prints several fatal lines: BUG, then Oops, then the panic.
        starts = not (headline and fatal) if is_fatal else bool(_SURVIVED.search(line.body))
        if starts or (not headline and "call trace:" in line.body.lower()) or quiet > _MOST_LINES_BETWEEN_FRAMES:
            if headline:
                yield KernelTrace(headline, fatal, tuple(frames))
            is_new = starts or "call trace:" in line.body.lower()
            headline, fatal, frames, quiet = line if is_new else None, is_fatal, [], 0
        if headline:
            frame = _FRAME.search(line.body)
            quiet = 0 if frame else quiet + 1
            if frame and not frame["unsure"] and len(frames) < _MOST_FRAMES:
                module = frame["module"] or frame["crash_module"]
                frames.append(Fact((frame["function"] or frame["by_crash"]) + (f"{module}]" if module else ""), line))
    if headline:
        yield KernelTrace(headline, fatal, tuple(frames))
