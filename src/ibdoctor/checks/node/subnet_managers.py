"""Masters and standbys."""

from collections.abc import Iterator

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Quote
from ibdoctor.model.observations import Observation, rules_out, shows
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.subnet import ManagerState, SubnetManager


def masters(cluster: Cluster) -> Iterator[Observation]:
    """Two masters from separate queries may be two subnets, or before and after a handover."""
    by_listing: dict[Quote | None, dict[int, SubnetManager]] = {}
    for _, manager in cluster.all(SubnetManager):
        by_listing.setdefault(manager.listing, {})[manager.guid] = manager
    for listing, managers in by_listing.items():
        ruling = [each for each in managers.values() if each.state.value is ManagerState.MASTER]
        waiting = [each for each in managers.values() if each.state.value is ManagerState.STANDBY]
        if listing and len(ruling) > 1:
            lids = " and ".join(str(each.lid) for each in ruling)
            yield shows(
                "sm.multiple-masters",
                EVERYWHERE,
                f"The managers at LIDs {lids} are all master.",
                *(each.state for each in ruling),
            )
        elif len(ruling) == 1 and waiting:
            yield shows(
                "sm.standby",
                EVERYWHERE,
                f"LID {ruling[0].lid} is master and LID {waiting[0].lid} stands by.",
                ruling[0].state,
                waiting[0].state,
            )
            yield rules_out("sm.multiple-masters", EVERYWHERE, "one is master and the others stand by")


CHECKS = (masters,)
