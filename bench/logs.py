"""Long logs and large archives, beside grep."""

import io
import random
import tarfile
import tempfile
from pathlib import Path

from bench.timing import IBDOCTOR, compare
from ibdoctor.readers.logs.vocabulary import built_in

MEGABYTE = 1_000_000
ORDINARY = (
    "systemd[1]: Started Session {n} of User u{m}.",
    "sshd[{n}]: Accepted publickey for u{m} from 10.1.{m}.7 port {n} ssh2: RSA SHA256:{n:x}{m:x}",
    "slurmd[{n}]: launch task StepId={n}.{m} request from UID:{m} GID:100 HOST:10.1.0.{m} PORT:{n}",
    'kernel: audit: type=1400 audit({n}.{m}:17): apparmor="STATUS" operation="profile_replace" pid={n}',
    "chronyd[{n}]: Selected source 10.0.0.{m} (time{m}.cluster)",
    "CROND[{n}]: (root) CMD (/usr/lib64/sa/sa1 1 {m})",
    "kernel: EXT4-fs (sda{m}): mounted filesystem with ordered data mode. Opts: errors=remount-ro",
    "rsyslogd[{n}]: action 'action-{m}-builtin:omfwd' resumed (module 'builtin:omfwd')",
    'kubelet[{n}]: E0304 reconciler.go:{m}] "operationExecutor.MountVolume failed" err="timed out"',
    "NetworkManager[{n}]: <info>  [{n}.{m}] dhcp4 (eno1): state changed extended -> extended, address=10.1.0.{m}",
)
FAULT = "kernel: ib0: multicast join failed for ff12:401b:ffff:0000:0000:0000:ffff:ffff, status -22"


def syslog(lines, seed, every=20_000):
    chance = random.Random(seed)
    for index in range(lines):
        is_fault = index % every == every - 1
        message = (
            FAULT if is_fault else chance.choice(ORDINARY).format(n=chance.randrange(99999), m=chance.randrange(250))
        )
        host = 7 if is_fault else chance.randrange(500)
        yield f"Mar  4 {index // 3600 % 24:02}:{index // 60 % 60:02}:{index % 60:02} cn{host:03} {message}\n"


def write_log(path, size):
    piece = "".join(syslog(100_000, seed=1)).encode()
    with path.open("wb") as log:
        for _ in range(round(size / len(piece))):
            log.write(piece)


def write_job_log(path, ranks):
    """Each rank times out against node 7, and then has requests to nine other nodes flushed."""
    with path.open("w") as log:
        for step in range(10):
            for rank in range(ranks):
                node = rank // 8
                peer, status, vendor = (7, 12, 129) if step == 0 else ((node + step) % (ranks // 8), 5, 249)
                log.write(
                    f"{rank}: gpu{node:04}:{4000 + rank}:{5000 + rank} [{rank % 8}] transport/net_ib.cc:1295 NCCL WARN "
                    f"NET/IB : Got completion from peer 10.2.{peer // 250}.{peer % 250}<{30000 + rank + step}> "
                    f"with error {status}, opcode 0, len {rank * step}, vendor err {vendor} (Recv)\n"
                )


def write_archive(path, files):
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for index in range(files):
            data = "".join(syslog(40, seed=index, every=40 if index % 100 == 0 else 99)).encode()
            member = tarfile.TarInfo(f"logs/{index // 100}/messages.{index}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        literals = folder / "literals"
        literals.write_bytes(b"\n".join(built_in().matcher.literals) + b"\n")

        def beside_grep(title, large, small, grep="grep -F -f {literals} {path}"):
            peer = "LC_ALL=C " + grep.format(literals=literals, path=large)
            commands = {"grep -F -f": peer, "ibdoctor diagnose": [IBDOCTOR, "diagnose", large]}
            compare(title, {**commands, "ibdoctor diagnose, a tenth of it": [IBDOCTOR, "diagnose", small]})
            large.unlink()

        large, small = folder / "large", folder / "small"
        write_log(large, 1000 * MEGABYTE)
        write_log(small, 100 * MEGABYTE)
        beside_grep("A syslog of 1 GB", large, small)
        large.write_text("".join(syslog(1_000_000, seed=2, every=1)))
        small.write_text("".join(syslog(100_000, seed=2, every=1)))
        beside_grep("A million repeats of one message", large, small)
        write_job_log(large, 10_000)
        write_job_log(small, 1_000)
        beside_grep("A job log of 10,000 ranks, all errors", large, small)
        write_archive(large, 20_000)
        write_archive(small, 2_000)
        beside_grep("An archive of 20,000 files", large, small, "tar -xzOf {path} | grep -F -f {literals}")


if __name__ == "__main__":
    run()
