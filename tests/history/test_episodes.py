import random
from itertools import pairwise

import pytest

from ibdoctor import Verdict, diagnose
from ibdoctor.model.history import NO_MANAGER, UNKNOWN_COUNTS, LinkHistory, Presence, Window
from ibdoctor.model.rates import Speed
from tests.history.story import DAY, DISABLED, DOWN, HOUR, INIT, MINUTE, START, UP, Story
from tests.support import alarms, finding


def gaps(story):
    return " ".join(gap.because for gap in story.diagnosis().not_checked)


def test_a_busy_sound_link_is_healthy(port):
    diagnosis = port.run(2 * HOUR, PortXmitWait=1000).diagnosis()
    assert (diagnosis.findings, diagnosis.verdict) == ((), Verdict.HEALTHY)


def test_old_totals_are_no_fault(tmp_path):
    with Story(tmp_path / "old.db") as story:
        assert story.sample(SymbolErrorCounter=9000, LinkDownedCounter=120).run(5 * MINUTE).faults() == {}


def test_errors_have_a_start_a_rate_and_a_bit_error_rate(port):
    found = finding(port.run(HOUR).run(10 * MINUTE, SymbolErrorCounter=600).diagnosis(), "link.errors")
    assert "grew by 6,000 in 10 min since 2024-05-01 13:00:10 UTC: 36,000 an hour" in found.summary
    assert "bit error rate of 1e-10" in found.summary
    assert found.evidence[0].text == "2024-05-01 13:10:10 UTC ACTIVE 4X EDR sm_lid=1 SymbolErrorCounter=6000"


@pytest.mark.parametrize("every", [10, MINUTE, 15 * MINUTE])
@pytest.mark.parametrize(("per_hour", "expected"), [(40, {}), (400, {"link.errors": "proven"})])
def test_the_limit_is_a_rate_whatever_the_interval(port, every, per_hour, expected):
    for number in range(HOUR // every):
        port.sample(
            every, SymbolErrorCounter=(number + 1) * every * per_hour // HOUR - number * every * per_hour // HOUR
        )
    assert port.faults() == expected


def test_a_week_of_chance_errors_raises_nothing_at_any_time(port):
    chance = random.Random(1)
    for _ in range(7 * 24 * 6):
        port.sample(10 * MINUTE, SymbolErrorCounter=sum(chance.random() < 0.02 for _ in range(100)))
    assert port.diagnosis().findings == ()


def test_a_slowly_failing_link_is_found_before_it_reaches_the_limit(port):
    for hour in range(48):
        port.sample(HOUR, SymbolErrorCounter=round(1.08**hour))
    assert port.faults() == {"link.errors": "likely"}
    assert "still few, but rising" in finding(port.diagnosis(), "link.errors").summary


def test_the_end_that_counts_the_errors_is_named(cable):
    cable.ends[1]["PortRcvErrors"] += 50
    found = finding(cable.sample().diagnosis(), "link.errors")
    assert found.summary.startswith("leaf02 port 3 <-> node01 mlx5_0/1: PortRcvErrors grew by 50 at node01 mlx5_0/1")


def test_errors_clear_after_a_clean_run_under_traffic(port):
    assert port.sample(SymbolErrorCounter=500).run(11 * MINUTE).faults() == {"link.errors": "proven"}
    assert port.run(2 * MINUTE).faults() == {}
    assert finding(port.diagnosis(), "link.errors").past


def test_an_idle_link_has_not_been_repaired(port):
    port.sample(SymbolErrorCounter=500).busy = False
    assert "too little traffic" in finding(port.run(DAY, HOUR).diagnosis(), "link.errors").summary
    port.busy = True
    assert port.sample(MINUTE).faults() == {}


def test_a_disabled_link_has_not_been_repaired(port):
    port.sample(SymbolErrorCounter=500).sample(**DISABLED).run(DAY, HOUR)
    assert port.faults() == {"link.errors": "proven", "link.disabled": "proven"}


def test_a_full_counter_is_not_clean(port):
    port.sample(SymbolErrorCounter=65535).run(HOUR)
    assert port.faults() == {"link.errors": "proven"}
    assert "SymbolErrorCounter stopped at the maximum" in gaps(port)


def test_a_counter_that_was_full_from_the_start_is_only_not_checked(tmp_path):
    with Story(tmp_path / "full.db") as story:
        assert story.sample(LinkDownedCounter=255).sample().faults() == {}
        assert "LinkDownedCounter stopped at the maximum" in gaps(story)


def test_a_counter_that_fails_to_read_loses_nothing_and_invents_nothing(tmp_path):
    with Story(tmp_path / "node.db") as story:
        story.sample(SymbolErrorCounter=900).sample(counts=(UNKNOWN_COUNTS,))
        assert "could not be read" in gaps(story)
        del story.condition["counts"]
        assert story.sample().faults() == {}
        del story.sample(counts=(UNKNOWN_COUNTS,), SymbolErrorCounter=70).condition["counts"]
        assert "grew by 70 " in finding(story.sample().diagnosis(), "link.errors").summary


@pytest.mark.parametrize(("drops", "confidence"), [(1, "possible"), (2, "likely"), (3, "proven")])
@pytest.mark.parametrize("how", ["between samples", "seen", "seen and counted"])
def test_flaps_are_counted_once_however_they_show(port, how, drops, confidence):
    for _ in range(drops):
        if how == "between samples":
            port.sample(LinkDownedCounter=1, SymbolErrorCounter=200)
        else:
            port.sample(**DOWN, LinkDownedCounter=int(how != "seen")).sample(**UP, SymbolErrorCounter=200)
    assert port.faults() == {"link.flapping": confidence}


def test_flaps_clear_after_an_hour(port):
    assert port.sample(LinkDownedCounter=5).run(50 * MINUTE).faults() == {"link.flapping": "proven"}
    assert port.run(11 * MINUTE).diagnosis().verdict is Verdict.HEALTHY


def test_a_weekly_drop_is_a_habit_until_it_stops(port):
    port.sample(LinkDownedCounter=1).run(7 * DAY, DAY).sample(LinkDownedCounter=1).run(7 * DAY, DAY)
    assert port.faults() == {}
    port.sample(LinkDownedCounter=1).run(2 * DAY, DAY)
    assert (
        "3 occasions since 2024-05-01 12:00:10 UTC, about every 7 days"
        in finding(port.diagnosis(), "link.flapping").summary
    )
    assert port.run(13 * DAY, DAY).faults() == {}


@pytest.mark.parametrize("boot", ["b", ""])
def test_reboots_of_a_node_raise_nothing(port, boot):
    for number in range(4):
        port.sample(**DOWN, LinkDownedCounter=1).clear()
        assert port.sample(200, boot=boot and f"{boot}{number}", SymbolErrorCounter=30).faults() == {}
        assert port.sample(**INIT, LinkDownedCounter=1, speed=Speed.SDR).faults() == {}
        assert port.sample(**UP, speed=Speed.EDR).run(5 * MINUTE).faults() == {}


def test_a_link_that_stays_down_after_a_reboot_is_down(port):
    assert port.clear().sample(**DOWN, boot="b").run(5 * MINUTE).faults() == {"link.down": "proven"}


def test_a_reboot_seen_from_the_switch_raises_nothing(cable):
    cable.run(5 * MINUTE)
    for _ in range(3):
        cable.sample(**DOWN, LinkDownedCounter=1).clear(1).sample(**UP, SymbolErrorCounter=40)
        assert cable.sample(LinkDownedCounter=2).run(5 * MINUTE).faults() == {}


def test_a_reboot_excuses_only_a_few_drops(cable):
    cable.clear(1).sample(LinkDownedCounter=1)
    assert cable.run(100, 10, LinkDownedCounter=1).faults() == {"link.flapping": "proven"}


def test_one_drop_matters_only_if_the_host_counted_it_too(cable):
    assert cable.sample(LinkDownedCounter=1).faults() == {}
    cable.run(2 * HOUR).ends[1]["LinkDownedCounter"] += 1
    assert cable.sample(LinkDownedCounter=1).faults() == {"link.flapping": "possible"}


def test_a_counter_reset_raises_nothing_and_hides_nothing_later(tmp_path):
    with Story(tmp_path / "node.db") as story:
        story.sample(SymbolErrorCounter=9000, LinkDownedCounter=40).sample().clear()
        assert story.sample(SymbolErrorCounter=2).sample().faults() == {}
        assert story.sample(SymbolErrorCounter=99).faults() == {"link.errors": "proven"}


@pytest.mark.parametrize(
    ("change", "name"), [({"speed": Speed.FDR}, "link.speed-degraded"), ({"lanes": 2}, "link.width-degraded")]
)
def test_a_link_that_came_back_slower(port, change, name):
    found = finding(port.clear().sample(boot="b", **change).run(DAY, HOUR).diagnosis(), name)
    assert "It ran at 100 Gb/s (4X EDR) and came back at" in found.summary
    assert name in port.sample(**DISABLED).faults()
    assert name not in port.sample(**UP, speed=Speed.EDR, lanes=4).faults()


def test_the_same_rate_on_fewer_faster_lanes_is_not_degraded(port):
    assert port.sample(speed=Speed.HDR, lanes=2).faults() == {}


@pytest.mark.parametrize(
    ("growth", "expected"),
    [
        ({"PortXmitWait": 10**6, "PortXmitDiscards": 1}, {}),
        ({"PortXmitWait": 3 * 10**8}, {"link.congestion": "possible"}),
        ({"PortXmitWait": 11 * 10**8}, {"link.congestion": "likely"}),
        ({"PortXmitDiscards": 500}, {"link.congestion": "proven"}),
    ],
)
def test_congestion_is_a_rate_and_ends_with_the_load(port, growth, expected):
    port.condition["wide"] = (True,)
    assert port.sample().run(11 * MINUTE, 10, **growth).faults() == expected
    port.busy = False
    assert port.run(15 * MINUTE).faults() == {}


def test_bursts_of_waits_are_no_fault_and_are_read_only_while_they_are_recent(cable):
    cable.condition["wide"] = (True, True)
    for _ in range(50):
        cable.sample(PortXmitWait=11 * 10**8).sample(10 * MINUTE)
    assert cable.diagnosis().findings == ()
    [(_, stored)] = cable.run(DAY, HOUR).diagnosis().cluster.all(LinkHistory)
    assert len(stored.points) < 10


def test_old_congestion_shows_in_its_window(cable):
    cable.condition["wide"] = (True, True)
    cable.run(HOUR).run(HOUR, PortXmitWait=10**10).run(2 * DAY, HOUR)
    assert alarms(diagnose(cable.path, window=Window(START, START + 3 * HOUR))) == ["link.congestion"]


def test_a_full_wait_counter_hides_congestion_and_no_errors(tmp_path):
    with Story(tmp_path / "h.db") as port:
        [gap] = port.sample(0, PortXmitWait=2**32 - 1).sample().diagnosis().not_checked
    assert gap.what == "congestion on node01 mlx5_0/1"


def test_a_cable_that_has_been_at_rest_is_judged_as_if_every_sample_had_been_followed(cable):
    cable.sample(0, manager=0).sample(SymbolErrorCounter=500).run(3 * HOUR)
    assert cable.faults() == {}
    found = finding(cable.sample(SymbolErrorCounter=300).diagnosis(), "link.errors")
    assert "grew by 300 at leaf02 port 3 in 10 s since 2024-05-01 15:00:20 UTC" in found.summary


def test_one_handover_is_told_and_many_are_a_fault(port):
    assert "was at LID 1 and changed" in finding(port.sample(manager=7).diagnosis(), "sm.changed").summary
    assert port.sample(manager=1).faults() == {}
    assert port.sample(manager=7).faults() == {"sm.unstable": "proven"}


@pytest.mark.parametrize("change", [INIT, {"manager": NO_MANAGER}])
def test_a_missing_manager_gets_time_for_a_sweep(cable, change):
    assert cable.sample(**change).faults() == {"sm.missing": "possible"}
    assert cable.sample(MINUTE).faults() == {"sm.missing": "likely"}
    assert cable.sample(**UP, manager=1).faults() == {}


def test_silence_is_neither_health_nor_a_repair(cable):
    cable.sample(SymbolErrorCounter=500).run(HOUR, presence=Presence.SILENT)
    assert cable.faults() == {"link.errors": "proven"}
    assert "no answer" in gaps(cable)


def test_a_clock_that_steps_back_raises_nothing(port):
    port.busy = False
    assert port.sample(-HOUR, PortXmitWait=5, SymbolErrorCounter=1).sample(0, PortXmitWait=5).sample().faults() == {}


def test_points_stay_few_even_and_exact(port):
    [(_, link)] = port.run(2 * DAY, 2 * MINUTE, SymbolErrorCounter=20).diagnosis().cluster.all(LinkHistory)
    times = [point.time for point in link.points]
    assert 100 <= len(times) <= 240
    assert max(later - earlier for earlier, later in pairwise(times)) < HOUR
    assert link.points[-1].errors == 20 * 30 * 48
