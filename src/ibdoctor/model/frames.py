"""The format of our own captures: sections that say who ran what, and when.

    ### ibdoctor 1 host=node01 time=1700000000 command=ibv_devinfo -v
    ...
    ### ibdoctor end status=0

A line of output that starts like a frame is written with a dot in front, so no host's output
can speak for another host.
"""

import re

VERSION = 1
MARK = "### ibdoctor "
END = MARK + "end"
HEADER = re.compile(
    MARK + r"(?P<version>\d{1,4}) host=(?P<host>\S*) time=(?P<time>\d{0,12}(?:\.\d+)?) command=(?P<command>.*)"
)
FOOTER = re.compile(END + r" status=(?P<status>-?\d{1,4})")


def frame(host: str, command: str, time: float, output: str, status: int = 0) -> str:
    header = f"{MARK}{VERSION} host={''.join(host.split())} time={time:.3f} command={' '.join(command.split())}"
    body = f"\n{output}".replace("\n" + MARK, "\n." + MARK).removesuffix("\n")
    return f"{header}{body}\n{END} status={status}\n"
