"""The package works away from its checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.lab


def call(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=400, **options).stdout


def test_from_a_git_url_by_way_of_a_folder_of_wheels(tmp_path):
    source, wheels, home = tmp_path / "source", tmp_path / "wheels", tmp_path / "venv"
    for name in ("src", "docs"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-C", source)
    for step in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "test")):
        call(*git, *step)
    call(sys.executable, "-m", "pip", "wheel", "--wheel-dir", wheels, f"git+file://{source}")
    call(sys.executable, "-m", "venv", home)
    call(home / "bin/pip", "install", "--no-index", "--no-compile", "--find-links", wheels, "ibdoctor")

    command = [home / "bin/ibdoctor", "diagnose", "--format", "html", ROOT / "examples/slow-link.txt"]
    answer = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert (answer.returncode, answer.stderr) == (1, "")
    assert "cable.too-slow" in answer.stdout
    assert call(home / "bin/ibdoctor", "collector").startswith("#!/bin/sh")
    assert (home / "share/man/man1/ibdoctor.1").exists()
