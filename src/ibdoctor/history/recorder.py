"""Stores samples and folds them as they come."""

from ibdoctor.history.database import explained
from ibdoctor.history.ledger import Ledger
from ibdoctor.history.store import Store
from ibdoctor.model.documents import Origin, Record
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap
from ibdoctor.model.history import UNSAVED, Sample


class Recorder:
    def __init__(self, store: Store, source: str, settle: float, baseline: float | None = None) -> None:
        self._store, self._source, self._settle, self._baseline = store, source, settle, baseline
        self._notes: dict[str, str | float] = {"settle": settle}
        self.ledger = self._replayed()

    def record(self, sample: Sample) -> list[Record]:
        """Returns what could not be read or stored. A sample that cannot be stored is still judged."""
        unsaved = self._keep(sample) if sample.readings else ()
        return [Record(Origin(), "", gap) for gap in (*sample.gaps, *unsaved)]

    def _keep(self, sample: Sample) -> list[Gap]:
        rows = self._store.rows_for(sample, is_baseline=sample.time == self._baseline)
        self.ledger.add(sample, rows)
        self._notes |= sample.notes
        try:
            self._store.write(sample, rows, self._notes)
            self._notes.clear()
            if self._baseline is None and self._store.prune(sample.time):
                self.ledger = self._replayed()
        except InputError as error:
            return [Gap(UNSAVED, str(error), requested=True)]
        return []

    def _replayed(self) -> Ledger:
        ledger = Ledger(self._source, self._settle, baseline=self._baseline)
        with explained("read", self._source):
            ledger.resume(self._store)
        return ledger
