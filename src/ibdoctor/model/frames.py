"""The format of our own captures: sections that say who ran what, and when.

    ### ibdoctor 1 host=node01 time=1700000000 command=ibv_devinfo -v
    ...
    ### ibdoctor end status=0

A line of output that starts like a frame is written with a dot in front, so no host's output
can speak for another host. What could not be read is a section too: its command is
`not-checked WHAT`, its text is the reason, and its status is 1 if the user asked for that very thing.
"""

import re

from ibdoctor.model.evidence import Gap

VERSION = 1
MARK = "### ibdoctor "
NO_PORTS = "InfiniBand"
"""What was not checked, where no node has a port."""
NOT_CHECKED = "not-checked"
SCAN = "ibdoctor-scan"
END = MARK + "end"
HEADER = re.compile(
    MARK + r"(?P<version>\d{1,4}) host=(?P<host>\S*) time=(?P<time>\d{0,12}(?:\.\d+)?) command=(?P<command>.*)"
)
FOOTER = re.compile(END + r" status=(?P<status>-?\d{1,4})")


def frame(host: str, command: str, time: float, output: str, status: int = 0) -> str:
    header = f"{MARK}{VERSION} host={''.join(host.split())} time={time:.3f} command={' '.join(command.split())}"
    body = f"\n{output}".replace("\n" + MARK, "\n." + MARK).removesuffix("\n")
    return f"{header}{body}\n{END} status={status}\n"


def frame_gap(gap: Gap) -> str:
    command = f"{NOT_CHECKED} {gap.what}"
    return "".join(frame(host, command, 0, gap.because, int(gap.requested)) for host in gap.hosts or ("",))
