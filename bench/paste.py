"""Short inputs, where start-up is all that counts."""

import statistics
import sys
import timeit
from pathlib import Path

import ibdoctor
from bench.timing import BARE_PYTHON, IBDOCTOR, compare

EXAMPLE = Path("examples/slow-link.txt")


def run():
    commands = {
        "python -c pass": BARE_PYTHON,
        "diagnose a paste": [IBDOCTOR, "diagnose", EXAMPLE],
        "the same through the API": [sys.executable, "-c", f"import ibdoctor; ibdoctor.diagnose('{EXAMPLE}')"],
        "explain an id": [IBDOCTOR, "explain", "sm.missing"],
        "explain a message": [IBDOCTOR, "explain", "ib0: P_Key 0x8003 is not found"],
        "collector": [IBDOCTOR, "collector"],
    }
    compare("A paste, whole process", commands, rounds=15)
    text = EXAMPLE.read_text()
    for copies in (1, 100, 1000):
        seconds = statistics.median(
            timeit.repeat(lambda n=copies: ibdoctor.diagnose_text(text * n), number=1, repeat=5)
        )
        print(f"  diagnose_text, warm, {len(text) * copies:>9,} bytes{seconds:17.4f} s")


if __name__ == "__main__":
    run()
