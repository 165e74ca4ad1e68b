import json
import os
import pty
import signal
import subprocess

import pytest

from tests.paste.reports import NO_PROVIDER, SLOW_CABLE, each_line, ibstatus
from tests.support import IBDOCTOR, ROOT, run

EXAMPLE = ROOT / "examples/slow-link.txt"


def on_a_terminal(*arguments, typed="", **environment):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    process = subprocess.Popen([IBDOCTOR, *map(str, arguments)], stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    os.write(ours, typed.encode())
    shown = b""
    try:
        while piece := os.read(ours, 65536):
            shown += piece
    except OSError:  # Linux's way of saying that the other side has closed.
        os.close(ours)
    return process.wait(), shown.decode()


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (ibstatus(), 0),
        (SLOW_CABLE, 1),
        ("", 3),
        ("Hello there, it is a fine day.", 3),
        ("The MPI launch works in one direction only.", 3),
    ],
    ids=["healthy", "fault", "empty", "nothing recognised", "only possible"],
)
def test_exit_status(text, status):
    assert run("diagnose", "-", stdin=text).returncode == status


@pytest.mark.parametrize(
    "text",
    [
        "$ uname -r\n5.14.0-427.el9.x86_64\n$ ulimit -l\nunlimited",
        "$ ibstat\n",
        "CA 'mlx5_0'\n\tCA type: MT4123\n\tNumber of ports: 1",
        "ssh: connect to host node07 port 22: No route to host",
    ],
)
def test_output_that_could_not_show_a_fault_is_not_health(text):
    result = run("diagnose", stdin=text)
    assert (result.returncode, "No InfiniBand fault" in result.stdout) == (3, False)


def test_the_report_never_replaces_its_input(tmp_path):
    (report := tmp_path / "report.txt").write_text(SLOW_CABLE)
    assert (run("diagnose", report, "-o", report).returncode, report.read_text()) == (2, SLOW_CABLE)


def test_nothing_recognised_says_what_to_paste():
    assert "ibstat" in run("diagnose").stdout


def test_unreadable_files_are_named_and_the_others_are_read(tmp_path):
    (tmp_path / "core").write_bytes(b"\x7fELF\0\0\0")
    result = run("diagnose", tmp_path / "absent", tmp_path / "core", EXAMPLE)
    assert "absent: No such file" in result.stderr
    assert "core: it is binary" in result.stderr
    assert "cable.too-slow" in result.stdout
    assert run("diagnose", tmp_path / "absent").returncode == 2


def test_the_next_command_s_output_in_a_second_file_sharpens_the_answer(tmp_path):
    first, _, second = SLOW_CABLE.partition("[root@gpu03 ~]# mlxlink")
    (tmp_path / "a").write_text(first)
    (tmp_path / "b").write_text("$ mlxlink" + second)
    answer = json.loads(run("diagnose", tmp_path / "a", tmp_path / "b", "--format", "json").stdout)
    assert answer["findings"][0]["id"] == "cable.too-slow"
    assert answer["inventory"]["hosts"] == 1


@pytest.mark.parametrize("options", [(), ("-v",), ("--format", "json")])
def test_control_characters_never_reach_the_terminal(options):
    hostile = NO_PROVIDER.replace("uverbs0", "uverbs0 \x1b]0;title\x07\x1b[2J\x9b31m\u202e\x08")
    shown = run("diagnose", *options, stdin=hostile).stdout
    assert "verbs.provider-missing" in shown
    assert all(each.isprintable() or each == "\n" for each in shown)


def test_colour_only_on_a_terminal_without_no_color():
    assert "\x1b[" in on_a_terminal("diagnose", EXAMPLE)[1]
    assert "\x1b[" not in on_a_terminal("diagnose", EXAMPLE, NO_COLOR="1")[1]
    assert "\x1b[" not in run("diagnose", EXAMPLE).stdout


def test_with_no_argument_on_a_terminal_it_asks_for_a_paste():
    status, shown = on_a_terminal("diagnose", typed=NO_PROVIDER + "\x04")
    assert (status, "Ctrl-D" in shown, "verbs.provider-missing" in shown) == (1, True, True)


def test_the_answer_for_a_thousand_hosts_fits_one_screen():
    text = "".join(
        each_line(f"cn{n * 2:04}: ", ibstatus(f"0c42:a103:00bb:{n * 8 + 8:04x}", "25 Gb/sec (1X EDR)"))
        for n in range(1000)
    )
    assert len(run("diagnose", stdin=text).stdout.splitlines()) <= 40


def test_ignore_counts_what_it_left_out_and_refuses_an_unknown_id():
    assert "Ignored: cable.too-slow" in run("diagnose", EXAMPLE, "--ignore", "cable.too-slow").stdout
    assert run("diagnose", EXAMPLE, "--ignore", "cable.slow").returncode == 2


def test_output_to_a_file(tmp_path):
    assert run("diagnose", EXAMPLE, "-o", tmp_path / "report").stdout == ""
    assert "cable.too-slow" in (tmp_path / "report").read_text()


@pytest.mark.parametrize("command", ["{} >/dev/full", "{} -o /dev/full", "ulimit -f 0; {} -o report"])
def test_a_full_disk_ends_cleanly_and_leaves_no_half_written_file(command, tmp_path):
    result = subprocess.run(
        command.format(f"{IBDOCTOR} diagnose {EXAMPLE}"), shell=True, cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([IBDOCTOR, "diagnose", EXAMPLE], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    command = [IBDOCTOR, "diagnose", tmp_path / "pipe"]
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    with (tmp_path / "pipe").open("w"):  # Opens only once the command is reading.
        process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)


def test_a_fault_that_does_not_fit_the_screen_is_named():
    messages = (
        "bash: orted: command not found",
        "libibverbs: Warning: RLIMIT_MEMLOCK is 32768 bytes.",
        "ib0.8003: P_Key 0x8003 is not found",
        "libibverbs: Warning: no userspace device-specific driver found for uverbs0",
        "PSM was unable to open an endpoint",
        "UCP API version is incompatible",
        "Machine Check Exception: 5 Bank 4",
    )
    text = "\n".join(messages)
    report, findings = (
        run("diagnose", stdin=text).stdout,
        json.loads(run("diagnose", "--format", "json", stdin=text).stdout)["findings"],
    )
    assert "more with -v, including" in report
    assert [each["id"] for each in findings if each["id"] not in report] == []
