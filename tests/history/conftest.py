import time

import pytest

from tests.history.story import CABLE, Story


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    def choose(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    choose("UTC")
    yield choose
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def port(tmp_path):
    with Story(tmp_path / "node.db") as story:
        yield story.sample(0).sample()


@pytest.fixture
def cable(tmp_path):
    with Story(tmp_path / "fabric.db", CABLE) as story:
        yield story.sample(0).sample()
