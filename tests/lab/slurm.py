"""Debian's Slurm, with a controller and several node daemons on this machine, all as this user."""

import getpass
import os
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.lab.debian import unavailable, unpack
from tests.lab.sshd import free_port, running, wait_until


@dataclass(frozen=True)
class Slurm:
    env: dict

    def __call__(self, *command, **env):
        result = subprocess.run(command, env={**self.env, **env}, capture_output=True, text=True, timeout=90, cwd="/")
        return result.stdout.strip()

    def reason(self, node):
        return self("sinfo", "-h", "-n", node, "-o", "%E")


@contextmanager
def slurm(*nodes):
    tools = unpack("slurmctld", "slurmd", "slurm-client", "munge")
    plugins, user = next(tools.root.glob("usr/lib/*/slurm-wlm")), getpass.getuser()
    with tempfile.TemporaryDirectory() as name, ExitStack() as daemons:
        folder = Path(name)
        env = {**tools.env, "SLURM_CONF": f"{folder}/slurm.conf"}
        env["LD_LIBRARY_PATH"] += f":{plugins}"
        (folder / "slurm.conf").write_text(
            f"ClusterName=lab\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={free_port()}\nSlurmUser={user}\n"
            f"SlurmdUser={user}\nPluginDir={plugins}\nAuthInfo=socket={folder}/munge\nStateSaveLocation={folder}/state\n"
            f"SlurmdSpoolDir={folder}/%n\nSlurmctldPidFile={folder}/pid\nSlurmdPidFile={folder}/%n.pid\n"
            f"SlurmctldLogFile={folder}/log\nSlurmdLogFile={folder}/%n.log\nProctrackType=proctrack/linuxproc\n"
            "TaskPlugin=task/none\nMpiDefault=none\nSlurmdParameters=config_overrides\nMailProg=/bin/true\nKillWait=1\n"
            "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nPropagateResourceLimits=MEMLOCK\n"
            + "".join(
                f"NodeName={node} NodeHostname=localhost NodeAddr=127.0.0.1 Port={free_port()}\n" for node in nodes
            )
            + "PartitionName=all Nodes=ALL Default=YES\n"
        )
        (folder / "key").write_bytes(os.urandom(64))
        (folder / "key").chmod(0o600)

        def start(program, *arguments):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            return daemons.enter_context(running([tools.program(program), *arguments], env=env, **quiet))

        files = (
            f"--{what}-file={folder}/{file}" for what, file in (("key", "key"), ("pid", "m.pid"), ("seed", "seed"))
        )
        start("munged", "--foreground", "--force", f"--socket={folder}/munge", *files)
        wait_until((folder / "munge").exists, "munge")
        started = [start("slurmctld-wlm", "-D")]
        started += (start("slurmd-wlm", "-D", "-N", node, "-d", tools.program("slurmstepd-wlm")) for node in nodes)
        cluster = Slurm(env)

        def is_settled():
            if any(each.poll() is not None for each in started):
                unavailable(f"Slurm does not start: {[log.read_text()[-300:] for log in folder.glob('*log')]}")
            return cluster("sinfo", "-h", "-o", "%t") == "idle"

        wait_until(is_settled, "Slurm's nodes")
        try:
            yield cluster
        finally:
            cluster("scancel", f"--user={user}")
            wait_until(lambda: not cluster("squeue", "-h"), "the jobs to end")
