"""Asks Slurm who is running where."""

import os
import shutil
import subprocess

from ibdoctor.model.errors import InputError
from ibdoctor.model.nodesets import expand

_SECONDS = 30


def other_peoples_jobs() -> dict[str, str]:
    """A job of someone else's, by node. Empty where there is no Slurm."""
    if not shutil.which("squeue"):
        return {}
    command = ["squeue", "--noheader", "--all", "--states=RUNNING,CONFIGURING,COMPLETING", "--format=%i %U %u %N"]
    # SQUEUE_USERS and the like would hide the very jobs that matter.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        listing = subprocess.run(command, env=environment, capture_output=True, text=True, check=True, timeout=_SECONDS)
    except subprocess.SubprocessError as error:
        raise InputError("squeue does not say whether the nodes are idle; --force goes on regardless") from error
    jobs = (row for row in map(str.split, listing.stdout.splitlines()) if len(row) == 4)
    return {
        node: f"job {job} of {user}"
        for job, uid, user, nodes in jobs
        if uid != str(os.getuid())
        for node in expand(nodes, groups=False)
    }
