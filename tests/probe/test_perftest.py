"""Real perftest over soft-RoCE. Two addresses of one guest stand for two nodes."""

import json

import pytest

from tests.lab.guest import ADDRESS, guest
from tests.support import run

pytestmark = pytest.mark.lab

SECOND = "10.0.2.16"


@pytest.fixture(scope="module")
def machine():
    with guest() as started:
        started.run(f"ip addr add {SECOND}/24 dev eth0")
        yield started


@pytest.fixture
def probe(machine, tmp_path):
    # The guest's stand-in for ssh would keep standard error open for as long as its input.
    (tmp_path / "ssh").write_text(f'#!/bin/sh\nexec {machine.command[0]} "$@" 2>/dev/null\n')
    (tmp_path / "ssh").chmod(0o755)
    env = machine.env | {"PATH": f"{tmp_path}:{machine.env['PATH']}"}

    def probe(tests):
        options = ("--tests", tests, "--timeout", "30", "--force", "--format", "json")
        done = run("probe", "-w", f"{ADDRESS},{SECOND}", *options, env=env, timeout=400)
        return done.returncode, json.loads(done.stdout)

    return probe


def test_bandwidth_and_latency_are_measured_in_both_directions_and_nothing_is_left(machine, probe):
    status, report = probe("bandwidth,latency")
    found = {each["id"]: each for each in report["findings"]}
    assert (status, set(found)) == (0, {"link.bandwidth-measured", "link.latency-measured"}), report
    assert all(sorted(each["subjects"]) == [f"{ADDRESS} rxe0/1", f"{SECOND} rxe0/1"] for each in found.values())
    assert "real rate is unknown" in json.dumps(report["not_checked"])
    assert machine.run("pidof ib_write_bw ib_send_lat; echo none") == "none\n"


def test_a_low_locked_memory_limit_explains_the_failed_transfer(machine, probe):
    machine.run(
        "cd /usr/bin; mv ib_write_bw real; cat > ib_write_bw <<'END'\n"
        '#!/bin/sh\nulimit -l 100; exec su user -c "/usr/bin/real $*"\nEND\nchmod 755 ib_write_bw\n'
    )
    try:
        status, report = probe("bandwidth")
    finally:
        machine.run("cd /usr/bin; mv real ib_write_bw")
    first_two = {each["id"]: each for each in report["findings"][:2]}
    assert (status, set(first_two)) == (1, {"verbs.memlock-limit", "link.transfer-failed"})
    assert "Couldn't allocate MR" in first_two["link.transfer-failed"]["summary"]
