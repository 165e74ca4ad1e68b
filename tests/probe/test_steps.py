"""The script around every remote step, run here under the same sh."""

import secrets
import subprocess

import pytest

from ibdoctor.capture.probes.steps import step


def output_of(script):
    """Standard input stays open, as it does while ibdoctor lives. The output ends only when every process has."""
    with subprocess.Popen(["sh", "-s"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shell:
        shell.stdin.write(script)
        shell.stdin.flush()
        return shell.stdout.read()


def test_a_step_and_its_children_end_at_the_deadline():
    hung = ("sh", "-c", "echo started; (sleep 60; echo child) & sleep 60; echo parent")
    said = output_of(step("n1", "", "survey", hung, 1, {"deadline": "1"}).script).split()
    assert "started" in said
    assert not {"child", "parent"} & set(said)


def test_what_another_node_said_stays_text():
    said = 'it\'s "$HOME" `date` $(date); \\n'
    variables = {"label": "a -> b", "port": "", "server_said": said}
    script = step("a", "", "launch", ("try_tcp",), 1, variables).script
    assert output_of(script) == f"a -> b: tcp untested: the peer could not listen: {said}\n"


def test_a_launchers_stray_process_does_not_hold_up_the_result():
    launcher = ("sh", "-c", "setsid sleep 600 & echo no slots")
    variables = {"label": "a -> b", "port": "0", "job": secrets.token_hex(8)}
    script = step("a", "", "mpi", ("exchange", "/bin/sh", *launcher), 5, variables).script
    assert "a -> b: mpi failed: no slots" in output_of(script)


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        (" Failed to exchange data between server and clients", "untested"),
        (" Completion with error at client", "failed"),
    ],
)
def test_only_a_transfer_that_was_tried_can_fail(said, outcome):
    call = ("measure", "bandwidth", 4, "Gb/s", "sh", "-c", f"echo '{said}'; exit 1")
    variables = {"label": "a -> b", "port": "1", "peer": "192.0.2.1", "peer_addresses": "192.0.2.1"}
    assert f"a -> b: bandwidth {outcome}" in output_of(step("a", "", "perftest", call, 5, variables).script)
