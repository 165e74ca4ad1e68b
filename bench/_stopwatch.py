"""Runs a command, and writes its status, seconds and megabytes to a file.

A process inherits its parent's peak memory, so the parent has to be this small one.
"""

import os
import sys
import time

_, path, *command = sys.argv
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
with open(path, "w") as figures:
    print(os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss / 1024, file=figures)
