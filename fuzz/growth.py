"""Looks for input whose cost grows faster than its length: each trigger, followed by a long run of each filler."""

import sys
import time

from ibdoctor import diagnose_text
from ibdoctor.knowledge.signatures import GROUPS, signatures
from ibdoctor.readers import catalog

FILLERS = (
    "a",
    "0",
    " ",
    "a ",
    "0 ",
    "a.",
    "0.",
    "a:",
    "0:",
    "a-",
    "a/",
    "a,",
    "(",
    "[",
    "=",
    ".",
    "-",
    "'",
    "the not ",
)
SHORT, LONG = 4_000, 32_000
MOST_GROWTH = 2.5 * LONG / SHORT
NOTICEABLE_SECONDS = 0.1


def shapes(filler, length):
    """Every reader and signature gets the run as a line, after its own words, and as a command's arguments."""
    run = filler * (length // len(filler))
    for tool in catalog.tools():
        for program in tool.programs[:1]:
            yield f"{program}, its output", f"$ {program}\n{run}!\n"
            yield f"{program}, its arguments", f"$ {program} {run}!\n"
        for anchor in tool.anchors:
            yield f"after {anchor!r}", f"{anchor}{run}!\n{run}!\n"
    for text in {each.text for group in GROUPS for each in signatures(group)} if filler in ("a", "0", "a ") else ():
        yield f"around {text!r}", f"{run} {text}{run}!\n"


def repeats(_filler, length):
    """The words themselves, over and over on one line and on many."""
    for anchor in {anchor for tool in catalog.tools() for anchor in tool.anchors}:
        yield f"{anchor!r} repeated", f"{anchor} " * (length // len(anchor))
        yield f"{anchor!r} on every line", f"{anchor} 1\n" * (length // len(anchor))


def seconds(text):
    start = time.process_time()
    diagnose_text(text)
    return time.process_time() - start


def main():
    found = 0
    for make, filler in [*((shapes, each) for each in FILLERS), (repeats, "")]:
        for (name, short), (_, long) in zip(make(filler, SHORT), make(filler, LONG), strict=True):
            if (cost := seconds(long)) > NOTICEABLE_SECONDS and (again := seconds(long)) > MOST_GROWTH * seconds(short):
                found += 1
                print(f"{min(cost, again):6.2f} s  {name}, filler {filler!r}", flush=True)
    return found


if __name__ == "__main__":
    sys.exit(1 if main() else 0)
