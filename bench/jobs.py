"""The log of a job of 10,000 ranks in which every line is an error."""

import tempfile
from pathlib import Path

from bench.timing import IBDOCTOR, compare

RANKS, RANKS_OF_A_NODE, FLUSHES_OF_A_RANK = 10_000, 8, 9


def lines_of(rank):
    node = rank // RANKS_OF_A_NODE
    for index in range(1 + FLUSHES_OF_A_RANK):
        peer, status = (7, 12) if index == 0 else ((node + index) % (RANKS // RANKS_OF_A_NODE), 5)
        yield (
            f"gpu{node:04}:{4000 + rank}:{24000 + rank} [{rank % RANKS_OF_A_NODE}] transport/net_ib.cc:1295 NCCL WARN "
            f"NET/IB : Got completion from peer 10.0.{peer // 250}.{peer % 250}<{40000 + rank}> "
            f"with error {status}, opcode 0, len 0, vendor err 129 (Recv)\n"
        )


def run():
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "job.log")
        log.write_text("".join(line for rank in range(RANKS) for line in lines_of(rank)))
        title = f"{RANKS:,} ranks, {RANKS * (1 + FLUSHES_OF_A_RANK):,} errors, {log.stat().st_size / 1e6:.0f} MB"
        compare(title, {"ibdoctor diagnose": [IBDOCTOR, "diagnose", str(log)]})


if __name__ == "__main__":
    run()
