"""Samples this node's links for the watch."""

import time
from collections.abc import Mapping

from ibdoctor.capture.local import Root
from ibdoctor.capture.polling import Poller
from ibdoctor.history.rows import Row
from ibdoctor.history.sampling import node_sample
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.documents import Record
from ibdoctor.model.hardware import Port
from ibdoctor.model.history import COUNTERS, Sample, WatchedLink
from ibdoctor.model.site import Site
from ibdoctor.readers.collected.sysfs_adapters import COUNTER_FILES
from ibdoctor.readers.documents import read_documents
from ibdoctor.workflows.diagnose import diagnose_records

# Each counter that is read is a command to the firmware.
_PORT_FILES = (
    *("state", "phys_state", "rate", "sm_lid", "link_layer"),
    *(file for file, name in COUNTER_FILES.items() if name in COUNTERS),
)


class NodeSampler:
    def __init__(self, root: Root, site: Site) -> None:
        self._poller, self._site = Poller(root, site.exclude_adapters, _PORT_FILES), site
        self._records: list[Record] = []

    def sample(self, tails: Mapping[str, Row], only: WatchedLink | None = None) -> Sample:
        """A node has so few ports that all are read, even if `only` one is wanted."""
        poller = self._poller
        document, now = poller.poll(), time.time()
        # Virtual functions come and go, and their link is their parent's.
        self._records = [
            record
            for record in read_documents([document], self._site)
            if not (isinstance(record.item, Port) and poller.is_virtual(record.item.device))
        ]
        return node_sample(self._records, now, poller.boot, poller.devices, tails)

    def survey(self, tails: Mapping[str, Row]) -> tuple[Sample, Diagnosis]:
        return self.sample(tails), diagnose_records(self._records, site=self._site)
