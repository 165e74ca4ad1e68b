"""Service levels that lead to a lane which sends nothing."""

from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, hints, suggests
from ibdoctor.model.statements import Complaint
from ibdoctor.model.subnet import (
    LaneMap,
    LaneWeights,
)

_MANAGEMENT_LANE = 15


@each_host
def starved_service_levels(host: Host, cluster: Cluster) -> Iterator[Observation]:
    weights = {each.lid: each.served for each in host.all(LaneWeights)}
    for table in host.all(LaneMap):
        served, lanes = weights.get(table.lid), table.lanes.value
        starved = [level for level, lane in enumerate(lanes) if served and lane not in served.value]
        dropped = [level for level, lane in enumerate(lanes) if lane == _MANAGEMENT_LANE]
        # Sites park unused levels on purpose; level 0 is what everything uses unless told otherwise.
        if (levels := dropped or starved) and (0 in (*dropped, *starved) or cluster.said(*Complaint)):
            level = 0 if 0 in (*dropped, *starved) else levels[0]
            detail = f"At LID {table.lid}, service level {level} goes to lane {lanes[level]}, which sends no data."
            yield (hints if level else suggests)("sm.qos-mismatch", host.subject(), detail, table.lanes, served)


CHECKS = (starved_service_levels,)
