"""Real programs for the tests: Debian's packages, unpacked into a folder and never installed."""

import fcntl
import os
import shutil
import subprocess
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

LAB = Path(os.environ.get("IBDOCTOR_LAB") or Path(__file__).parents[2] / ".lab")


def unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@dataclass(frozen=True)
class Unpacked:
    root: Path

    @property
    def env(self):
        """This process's environment, with the unpacked programs and libraries first."""
        arch = sysconfig.get_config_var("MULTIARCH")
        programs = [self.root / each for each in ("usr/sbin", "usr/bin", "sbin", "bin")]
        libraries = [self.root / each for each in (f"usr/lib/{arch}", f"lib/{arch}", "usr/lib")]
        path = os.pathsep.join(map(str, [*programs, os.environ["PATH"], "/usr/sbin", "/sbin"]))
        return {**os.environ, "PATH": path, "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries))}

    def program(self, name):
        return shutil.which(name, path=self.env["PATH"]) or unavailable(f"{name} is not in its package")


def unpack(*packages):
    """The packages, whether installed or not, with the dependencies that this machine lacks."""
    root = LAB / "+".join(packages)[:200]
    LAB.mkdir(parents=True, exist_ok=True)
    with (LAB / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            try:
                _fetch(packages, root)
            except (OSError, subprocess.SubprocessError) as error:
                unavailable(f"cannot fetch Debian's {', '.join(packages)}: {getattr(error, 'stderr', error)}")
    return Unpacked(root)


def _fetch(packages, root):
    lists = LAB / "lists"
    with tempfile.TemporaryDirectory(dir=LAB) as folder:
        work = Path(folder)
        for needed in (lists / "partial", work / "archives/partial"):
            needed.mkdir(parents=True, exist_ok=True)
        settings = (f"Dir::State::lists={lists}", f"Dir::Cache={work}", "Debug::NoLocking=1", "APT::Sandbox::User=root")
        apt = ["apt-get", "-qq", "-y", *(f"-o{each}" for each in settings)]
        if not any(lists.glob("*Packages*")):
            _run(*apt, "update")
        _run(*apt, "install", "--download-only", "--reinstall", "--no-install-recommends", *packages)
        for archive in (work / "archives").glob("*.deb"):
            _run("dpkg-deb", "-x", archive, work / "root")
        (work / "root").rename(root)


def _run(*command):
    subprocess.run(command, check=True, capture_output=True, text=True, timeout=400)
