"""The collector on a real kernel, with real sysfs, real verbs and busybox for everything else."""

import json

import pytest

from ibdoctor import diagnose_text
from ibdoctor.capture.collector import script
from tests.lab.guest import guest
from tests.live.support import named
from tests.support import alarms, run

pytestmark = pytest.mark.lab


@pytest.fixture(scope="module")
def machine():
    with guest() as booted:
        yield booted


def collected(machine, before="", after=""):
    """As an ordinary user. The emulated machine is slow, so it gets more time."""
    patient = script().replace("_SECONDS=", "_SECONDS=6")
    return diagnose_text(
        machine.run(f"{before}\nsu user -c 'PATH=/usr/bin:/bin sh' <<'END'\n{patient}\nEND\n{after}\n")
    )


def test_a_healthy_roce_node(machine):
    result = run("scan", "-w", "guest", "--format", "json", env=machine.env)
    report = json.loads(result.stdout)
    assert (result.returncode, named(report), report["inventory"]["adapters"]) == (0, [], 1)


def test_the_provider_is_removed(machine):
    diagnosis = collected(machine, "mv /etc/libibverbs.d/rxe.driver /tmp", "mv /tmp/rxe.driver /etc/libibverbs.d")
    assert alarms(diagnosis) == ["verbs.provider-missing"]


def test_the_batch_daemon_has_a_low_limit(machine):
    daemon = "printf '#!/bin/sh\\nread never </tmp/fifo\\n' >/tmp/slurmd; chmod +x /tmp/slurmd; mkfifo /tmp/fifo"
    diagnosis = collected(machine, f"{daemon}\n(ulimit -l 64; exec /tmp/slurmd) >/dev/null 2>&1 &", "kill $!")
    assert alarms(diagnosis) == ["verbs.memlock-limit"]
    assert "slurmd may lock only 64 KiB" in diagnosis.findings[0].summary
