import json

import pytest

from ibdoctor import Verdict, diagnose
from ibdoctor.model.history import Window
from tests.history.story import DAY, DOWN, HOUR, MINUTE, START, UP
from tests.support import alarms, finding, run

RETRY = "node07:4242:4300 [0] NCCL WARN NET/IB : Got completion from peer 10.0.0.1<50000> with error 12, opcode 0, len 0, vendor err 129"


@pytest.fixture
def afternoon(cable):
    """One drop at 14:00 UTC, in a quiet day."""
    return cable.run(2 * HOUR - MINUTE).sample(50, LinkDownedCounter=1).run(DAY, 5 * MINUTE)


def with_log(story, stamp):
    log = story.path.with_name("job.log")
    log.write_text(f"{stamp} {RETRY}\n")
    return diagnose(story.path, log)


def notes(diagnosis):
    return " ".join(f"{gap.what}: {gap.because}" for gap in diagnosis.not_checked)


@pytest.mark.parametrize(
    "stamp", ["2024-05-01T14:00:40Z", "2024-05-01T16:00:40+02:00", "2024-05-01 14:00:40", "May  1 14:00:40"]
)
def test_a_drop_just_before_the_error_explains_it(afternoon, stamp):
    diagnosis = with_log(afternoon, stamp)
    first = diagnosis.findings[0]
    assert (first.id, first.is_alarm, first.explains) == ("link.flapping", True, ("verbs.retry-exceeded",))
    assert "The log's error came 40 s later." in first.summary
    assert ("time zone" in notes(diagnosis)) == ("T" not in stamp)


def test_the_zone_that_was_assumed_is_stated_and_can_be_set(afternoon, zone):
    zone("JST-9")
    diagnosis = with_log(afternoon, "2024-05-01 23:00:40")
    assert alarms(diagnosis)[0] == "link.flapping"
    assert "taken as JST (+0900); set TZ" in notes(diagnosis)


def test_a_quiet_fabric_is_ruled_out(afternoon):
    diagnosis = with_log(afternoon, "2024-05-01T20:00:00Z")
    assert alarms(diagnosis) == ["verbs.retry-exceeded"]
    assert not [each for each in diagnosis.findings if each.id in ("link.errors", "link.down")]
    assert "link.errors" in [each.id for each in diagnosis.ruled_out]


def test_one_quiet_node_rules_nothing_out(port):
    diagnosis = with_log(port.run(HOUR), "2024-05-01T12:30:00Z")
    assert not diagnosis.ruled_out
    assert "only some of the links" in notes(diagnosis)


@pytest.mark.parametrize(("stamp", "note"), [("2024-04-01T14:00:00Z", "no samples from then"), ("", "no time of day")])
def test_a_time_that_the_history_cannot_speak_for(afternoon, stamp, note):
    diagnosis = with_log(afternoon, stamp)
    assert note in notes(diagnosis)
    assert not diagnosis.ruled_out


def test_a_reboot_matters_only_when_it_meets_the_job(cable):
    cable.run(HOUR).sample(**DOWN).clear(1).sample(MINUTE, **UP).run(HOUR)
    assert cable.diagnosis().findings == ()
    assert finding(with_log(cable, "2024-05-01T13:00:30Z"), "link.restarted").is_alarm


def test_a_slow_reboot_meets_the_job_when_the_host_goes_down(cable):
    cable.run(HOUR).sample(**DOWN).run(HOUR).clear(1).sample(**UP).run(HOUR)
    assert finding(with_log(cable, "2024-05-01T13:00:30Z"), "link.restarted").is_alarm
    assert alarms(with_log(cable, "2024-05-01T13:50:00Z")) == ["verbs.retry-exceeded"]


@pytest.mark.parametrize(("host", "is_blamed"), [("node01", True), ("node07", False)])
def test_among_many_reboots_only_that_of_the_jobs_own_host_is_blamed(cable, host, is_blamed):
    for _ in range(6):
        cable.run(20 * MINUTE).sample(0, **DOWN).clear(1).sample(0, **UP)
    log = cable.path.with_name("job.log")
    log.write_text(f"2024-05-01T13:00:30Z {RETRY.replace('node07', host)}\n")
    restart = finding(diagnose(cable.path, log), "link.restarted")
    assert (restart.is_alarm, "Check that node01 ran the job" in restart.summary) == (is_blamed, not is_blamed)


def test_a_drop_somewhere_in_a_long_pause_is_not_blamed(cable):
    cable.sample(2 * DAY, LinkDownedCounter=1).run(2 * HOUR)
    assert alarms(with_log(cable, "2024-05-02T13:00:00Z")) == ["verbs.retry-exceeded"]


@pytest.mark.parametrize(
    "text",
    [
        f"{RETRY}\nslurmstepd: error: *** STEP 7.0 ON node07 CANCELLED AT 2024-05-01T14:00:45 ***",
        f"{RETRY}\r\n[rank3]:[E501 14:09:50.123456789 ProcessGroupNCCL.cpp:563] the job ends",
        f"I0501 13:58:00.1 step 7\n{RETRY}",
        f"2024-05-01 12:01:00 start\n2024-05-01 13:58:00,120 step 7\n{RETRY}\n2024-05-01 14:30:00 end",
    ],
)
def test_an_error_with_no_time_takes_that_of_the_lines_around_it(afternoon, text):
    log = afternoon.path.with_name("job.log")
    log.write_text(f"{text}\n")
    diagnosis = diagnose(afternoon.path, log)
    assert (alarms(diagnosis)[0], "its line has none" in notes(diagnosis)) == ("link.flapping", True)
    log.write_text(text.replace(" 13:", " 17:").replace("14:", "18:").replace(" 12:", " 16:"))
    assert alarms(diagnose(afternoon.path, log)) == ["verbs.retry-exceeded"]


def test_a_window_stands_in_for_a_log_with_no_times(afternoon):
    assert "last written at" in notes(with_log(afternoon, ""))
    window = Window(START + 110 * MINUTE, START + 130 * MINUTE)
    assert alarms(diagnose(afternoon.path, afternoon.path.with_name("job.log"), window=window))[0] == "link.flapping"


def test_a_window_tells_of_a_reboot_and_of_the_time_that_it_lacks(cable):
    cable.run(HOUR).sample(**DOWN).clear(1).sample(MINUTE, **UP).run(HOUR)
    diagnosis = diagnose(cable.path, window=Window(START, START + DAY))
    assert ([each.id for each in diagnosis.findings], alarms(diagnosis)) == (["link.restarted"], [])
    assert "the links after 2024-05-01 14:01:20 UTC" in notes(diagnosis)


def test_a_window_has_only_what_happened_in_it(cable):
    cable.run(HOUR).run(10 * MINUTE, SymbolErrorCounter=100).run(HOUR).sample(LinkDownedCounter=4).run(3 * HOUR)

    def between(since, until):
        return diagnose(cable.path, window=Window(START + since * MINUTE, START + until * MINUTE))

    assert between(0, 60).verdict is between(72, 125).verdict is between(140, 999).verdict is Verdict.HEALTHY
    assert alarms(between(50, 100)) == ["link.errors"]
    assert alarms(between(100, 300)) == ["link.flapping"]
    assert "grew by 500 " in finding(between(66, 100), "link.errors").summary


def test_a_window_inside_a_long_outage_shows_it(cable):
    cable.sample(**DOWN).run(DAY, 10 * MINUTE).sample(**UP).run(DAY, HOUR)
    assert alarms(diagnose(cable.path, window=Window(START + 5 * HOUR, START + 6 * HOUR))) == ["link.down"]


@pytest.mark.parametrize("since", ["2024-05-01 13:00", "2024-05-01T15:00+02:00", f"@{START + HOUR}", "9999d"])
def test_since_takes_the_usual_forms(cable, since):
    cable.run(2 * HOUR).sample(LinkDownedCounter=5).run(2 * HOUR)
    done = run("diagnose", cable.path, "--since", since, "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["findings"][0]["id"]) == (1, "link.flapping")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--since", "teatime"], "is not a time"),
        (["--since", "1h", "--until", "2h"], "later than"),
        (["--since", "yesterday 14:30"], "its samples run from 2024-05-01 12:00:00 UTC"),
    ],
)
def test_a_window_that_cannot_be_answered(port, options, message):
    done = run("diagnose", port.path, *options)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_window_needs_a_history():
    assert "none was given" in run("diagnose", "--since", "1h", stdin="text").stderr
