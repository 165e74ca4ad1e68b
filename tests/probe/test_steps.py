"""The script around every remote step, run here under the same sh."""

import subprocess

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
