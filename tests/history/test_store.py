import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibdoctor import InputError, Verdict, diagnose
from ibdoctor.history.recorder import Recorder
from ibdoctor.history.store import Retention, open_store
from ibdoctor.model.history import SETTLE_SECONDS, Coverage, LinkHistory
from ibdoctor.model.rates import Speed
from tests.history.story import CABLE, DAY, DOWN, HOUR, INIT, MINUTE, PORT, UP, Story
from tests.support import alarms, finding


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def complaint(path):
    diagnosis = diagnose(path)
    assert diagnosis.verdict is not Verdict.HEALTHY
    return next(gap.because for gap in diagnosis.not_checked if gap.requested)


def test_version_1_still_opens(tmp_path):
    path = shutil.copy(Path(__file__).with_name("version-1.db"), tmp_path)
    assert (
        "grew by 3,000 at leaf02 port 3 in 5 min since 2024-05-01 13:00:00"
        in finding(diagnose(path), "link.errors").summary
    )
    assert set(alarms(diagnose(path))) == {"link.errors", "link.flapping", "link.speed-degraded"}


def test_a_quiet_link_takes_few_rows(port):
    port.run(2 * HOUR, 10)
    assert sql(port.path, "SELECT count(*) FROM readings") < [(12,)]
    assert [each.samples for _, each in port.diagnosis().cluster.all(Coverage)] == [722]


def test_a_quote_names_its_row(port):
    quote = finding(port.run(HOUR).sample(SymbolErrorCounter=4242).run(MINUTE).diagnosis(), "link.errors").evidence[0]
    assert "4242" in sql(port.path, f"SELECT reading FROM readings WHERE id = {quote.line}")[0][0]


def test_old_samples_go(tmp_path):
    with Story(tmp_path / "h.db", retention=Retention(seconds=DAY)) as story:
        story.sample().sample(LinkDownedCounter=9).run(3 * DAY, 20 * MINUTE)
        assert story.diagnosis().findings == ()
        assert DAY - HOUR <= story.time - sql(story.path, "SELECT min(time) FROM readings")[0][0] <= DAY + HOUR


def test_the_size_is_bounded_and_the_latest_is_kept(tmp_path):
    with Story(tmp_path / "h.db", retention=Retention(bytes=50_000)) as story:
        assert story.run(10_000, 10, LinkDownedCounter=1).faults() == {"link.flapping": "proven"}
        assert story.path.stat().st_size < 60_000


CHANGES = [{}, {}, UP, DOWN, INIT, {"speed": Speed.FDR}, {"manager": 2}, {"boot": "b"}, {"LinkDownedCounter": 2}]
CHANGES += [{"SymbolErrorCounter": 500}] * 3


@given(
    st.sampled_from([PORT, CABLE]),
    st.lists(st.tuples(st.sampled_from([10, 400]), st.sampled_from(CHANGES)), max_size=30),
)
def test_the_rows_that_are_kept_tell_what_all_the_samples_did(tmp_path_factory, link, steps):
    with Story(tmp_path_factory.mktemp("story") / "h.db", link) as story:
        story.sample().sample(DAY)
        for seconds, change in steps:
            story.sample(seconds, **change)
        live = [each.item for each in story.recorder.ledger.records() if isinstance(each.item, LinkHistory)]
        stored = [each for _, each in story.diagnosis().cluster.all(LinkHistory)]
        assert [each.points[-1] for each in stored] == [each.points[-1] for each in live]
        resumed = Recorder(story.store, str(story.path), SETTLE_SECONDS).ledger.records()
        assert [it.item.points[-1] for it in resumed if isinstance(it.item, LinkHistory)] == [
            each.points[-1] for each in live
        ]


def test_two_watches_do_not_share_a_file(port):
    with pytest.raises(InputError, match="another `ibdoctor watch`"), open_store(port.path, Retention()):
        pass


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 2", "newer ibdoctor"), ("PRAGMA application_id = 7", "not a history")],
)
def test_a_file_that_is_not_ours_to_write_is_left_as_it_is(port, statement, message):
    port.close()
    sql(port.path, statement)
    before = port.path.read_bytes()
    with pytest.raises(InputError, match=message), open_store(port.path, Retention()):
        pass
    assert message in complaint(port.path)
    assert port.path.read_bytes() == before


def test_text_is_not_overwritten(tmp_path):
    (path := tmp_path / "notes.txt").write_text("precious\n" * 100)
    with pytest.raises(InputError, match="not a database"), open_store(path, Retention()):
        pass
    assert path.read_text() == "precious\n" * 100


@pytest.mark.parametrize("damage", ["reading = 'x'", "reading = '[1, \"seen\"]'", "link = 99", "motion = 'x'"])
def test_a_damaged_row_costs_only_itself(port, damage):
    port.sample(SymbolErrorCounter=500).close()
    sql(port.path, f"UPDATE readings SET {damage} WHERE id = 1")
    assert "1 of its rows" in complaint(port.path)
    assert alarms(diagnose(port.path)) == ["link.errors"]


def test_a_file_that_is_cut_off(port):
    port.close()
    port.path.write_bytes(port.path.read_bytes()[:6000])
    assert "malformed" in complaint(port.path)
