"""Builds the MPI test with the user's own compiler, and says how to launch it."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ibdoctor.capture.probes.steps import source
from ibdoctor.model.evidence import Value

LAUNCHERS = {
    "ssh": "mpirun -np 2 -host {hosts}",
    "srun": "srun --overlap --nodes=2 --ntasks=2 --ntasks-per-node=1 --nodelist={hosts}",
}
# What a loaded module sets, and a remote shell would lack.
_SETTINGS = re.compile(
    r"PATH|LD_LIBRARY_PATH|(?:OMPI|OPAL|PRTE|PMIX|UCX|FI|PSM\d?|I_MPI|MPICH|MV2|MVP|HYDRA)_\w+", re.ASCII
)
_SECONDS_TO_COMPILE = 120


class MpiJob(Value, frozen=True):
    program: str
    launcher: str
    starts_here: bool
    environment: tuple[tuple[str, str], ...]

    def command(self, first: str, second: str) -> list[str]:
        return [word.replace("{hosts}", f"{first},{second}") for word in shlex.split(self.launcher)]


@contextmanager
def built_job(launcher: str, shared_dir: str, *, starts_here: bool) -> Iterator[MpiJob | str]:
    """Gives the job, or the reason why there is none. The program is removed afterwards."""
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(prefix=".ibdoctor-", dir=shared_dir or Path.home())
            )
            program = _compile(Path(folder).absolute())
        except OSError as error:
            yield f"the test cannot be built: {error.filename}: {error.strerror}"
        except subprocess.SubprocessError as error:
            said = getattr(error, "stderr", None)
            yield f"the test cannot be built: {said.strip().splitlines()[0] if said and said.strip() else error}"
        else:
            # Intel MPI would fill the first node before it used the second.
            settings = {"I_MPI_PERHOST": "1"} | {k: v for k, v in os.environ.items() if _SETTINGS.fullmatch(k)}
            yield MpiJob(str(program), launcher, starts_here, tuple(settings.items()))


def _compile(folder: Path) -> Path:
    (folder / "exchange.c").write_text(source("exchange.c"))
    command = [*shlex.split(os.environ.get("MPICC") or "mpicc"), "-o", "exchange", "exchange.c"]
    subprocess.run(
        command, cwd=folder, check=True, capture_output=True, text=True, errors="replace", timeout=_SECONDS_TO_COMPILE
    )
    return folder / "exchange"
