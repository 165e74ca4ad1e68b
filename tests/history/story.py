"""A link whose time passes at once. Every diagnosis is made twice: as the watch makes it, and from the file."""

from contextlib import ExitStack

from ibdoctor import Severity, diagnose
from ibdoctor.history.recorder import Recorder
from ibdoctor.history.store import Retention, open_store
from ibdoctor.model.hardware import PhysicalState, PortState
from ibdoctor.model.history import COUNTERS, SETTLE_SECONDS, LinkReading, Presence, Sample, Scope, WatchedLink
from ibdoctor.model.rates import Speed
from ibdoctor.model.subjects import Place
from ibdoctor.workflows.diagnose import diagnose_records

START = 1_714_564_800  # 2024-05-01 12:00:00 UTC
MINUTE, HOUR, DAY = 60, 3600, 86400
PORT = WatchedLink("a mlx5_0/1", (Place("node01", "mlx5_0", 1),), (0xA,))
CABLE = WatchedLink("b/3 a/1", (Place("leaf02", port=3, is_switch=True), Place("node01", "mlx5_0", 1)), (0xB, 0xA))
UP = {"state": PortState.ACTIVE, "physical": PhysicalState.LINK_UP}
DOWN = {"state": PortState.DOWN, "physical": PhysicalState.POLLING}
DISABLED = {"state": PortState.DOWN, "physical": PhysicalState.DISABLED}
INIT = {"state": PortState.INIT, "physical": PhysicalState.LINK_UP}
_WORDS_A_SECOND = 10_000_000


class Story(ExitStack):
    def __init__(self, path, link=PORT, retention=None):
        super().__init__()
        self.path, self.link, self.time, self.busy = path, link, START, True
        self.condition = {**UP, "speed": Speed.EDR, "lanes": 4, "manager": 1, "boot": "a" if link is PORT else ""}
        self.ends = [dict.fromkeys(COUNTERS, 0) for _ in link.places]
        self.store = self.enter_context(open_store(path, retention or Retention()))
        self.store.connection.execute("PRAGMA synchronous = OFF")
        self.store.connection.execute("PRAGMA journal_mode = MEMORY")
        self.recorder = Recorder(self.store, str(path), SETTLE_SECONDS)

    def sample(self, after=10, **changes):
        """A counter's name adds to it at the first end. Any other name sets that part of the reading."""
        self.time += after
        for name, value in changes.items():
            if name in COUNTERS:
                self.ends[0][name] += value
            else:
                self.condition[name] = value
        is_up = self.condition["state"] is PortState.ACTIVE
        for end in self.ends:
            end["PortXmitData"] += self.busy * is_up * after * _WORDS_A_SECOND
        counts = tuple(tuple(end.values()) for end in self.ends)
        fields = {"presence": Presence.SEEN, "counts": counts, "wide": (False,) * len(counts), **self.condition}
        scope = Scope.NODE if self.link is PORT else Scope.FABRIC
        assert not self.recorder.record(Sample(self.time, scope, [(self.link, LinkReading(self.time, **fields))]))
        return self

    def run(self, seconds, every=MINUTE, **changes):
        for _ in range(seconds // every):
            self.sample(every, **changes)
        return self

    def clear(self, end=0):
        self.ends[end] = dict.fromkeys(COUNTERS, 0)
        return self

    def diagnosis(self):
        live, stored = diagnose_records(self.recorder.ledger.records()), diagnose(self.path)
        assert not [gap for gap in stored.not_checked if gap.requested]
        assert _gist(live) == _gist(stored)
        return stored

    def faults(self):
        findings = (each for each in self.diagnosis().findings if not each.candidate)
        return {each.id: each.confidence.value for each in findings if each.severity is not Severity.INFO}


def _gist(diagnosis):
    return [(each.id, each.confidence, each.severity, each.past) for each in diagnosis.findings]
