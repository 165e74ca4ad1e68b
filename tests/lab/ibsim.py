"""A simulated fabric: ibsim, with OpenSM and infiniband-diags as its clients."""

import itertools
import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.lab.debian import unpack

_numbers = itertools.count()
_PATIENCE_SECONDS = 300


class Simulator:
    """A context manager. Clients run on node002 unless told otherwise, and OpenSM on node001."""

    def __init__(self, topology, *options):
        self.topology, self._options = topology, options
        self._programs = unpack("ibsim-utils", "opensm", "infiniband-diags")
        self._processes = []
        self._socket = f"ibdoctor{os.getpid()}x{next(_numbers)}"
        installed = Path("/usr/lib").glob("*/umad2sim/libumad2sim.so")
        self.preload = str(next(itertools.chain(self._programs.root.rglob("libumad2sim.so"), installed)))

    def __enter__(self):
        self._scratch = tempfile.TemporaryDirectory(prefix="ibsim-")
        self.folder = Path(self._scratch.name)
        (self.folder / "fabric.net").write_text(self.topology.net_file())
        devices = self.topology.devices.values()
        limits = ("-N", len(devices) + 1, "-S", sum(each.is_switch for each in devices) + 1)
        ports = ("-P", sum(each.port_count + 1 for each in devices) + 1)
        try:
            # Its standard input stays open: at end of file the console spins.
            command = ["ibsim", "-s", *limits, *ports, *self._options, "fabric.net"]
            self._ibsim = self._start(command, self.folder / "ibsim.log", self._own_env(), subprocess.PIPE)
            self.console()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self._processes):
            process.kill()
            process.communicate()
        self._scratch.cleanup()

    def env(self, host="node002"):
        """The environment of a client. It must run in a folder that it may write to."""
        return {**self._own_env(), "LD_PRELOAD": self.preload, "SIM_HOST": host}

    def console(self, *commands):
        """The console echoes a comment, which shows that what came before it has run."""
        mark = f"#done{next(_numbers)}."
        self._ibsim.stdin.write("".join(f"{line}\n" for line in (*commands, mark)).encode())
        self._ibsim.stdin.flush()
        _wait_for(mark, self.folder / "ibsim.log", self._ibsim)

    def opensm(self, *options, host="node001", partitions="", until="SUBNET UP"):
        """Returns the process, with its log as `.log`. It sweeps only on a trap or on SIGHUP."""
        home = Path(tempfile.mkdtemp(prefix="opensm-", dir=self.folder))
        if partitions:
            (home / "partitions.conf").write_text(partitions)
        (home / "opensm.conf").write_text(
            f"force_log_flush TRUE\ndump_files_dir {home}\npartition_config_file {home}/partitions.conf\n"
        )
        command = ["opensm", "-F", home / "opensm.conf", "-f", home / "opensm.log", "-s", 0, *options]
        env = {**self.env(host), "OSM_CACHE_DIR": str(home), "OSM_TMP_DIR": str(home)}
        process = self._start(command, home / "output", env, subprocess.DEVNULL)
        process.log = home / "opensm.log"
        _wait_for(until, process.log, process)
        return process

    def command(self, program, *arguments):
        return [self._programs.program(str(program)), *map(str, arguments)]

    def run(self, *command, host="node002", timeout=120, **env):
        return subprocess.run(
            self.command(*command),
            cwd=self.folder,
            env={**self.env(host), **env},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )

    def _own_env(self):
        env = {name: value for name, value in self._programs.env.items() if not name.startswith("IBSIM_")}
        return {**env, "IBSIM_SOCKNAME": self._socket}

    def _start(self, command, log, env, stdin):
        words = self.command(*command)
        with log.open("wb") as output:
            process = subprocess.Popen(words, cwd=log.parent, env=env, stdin=stdin, stdout=output, stderr=output)
        self._processes.append(process)
        return process


def _wait_for(text, log, process):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (log.exists() and text.encode() in log.read_bytes()):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{log.name} never said {text!r}: {log.read_text()[-2000:] if log.exists() else ''}")
        time.sleep(0.01)
