"""Partition keys that let a port join and not talk."""

from collections.abc import Iterator

from ibdoctor.checks.node.ports import ports_of
from ibdoctor.checks.node.subnets import no_traffic
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.observations import Observation, hints, suggests
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.subnet import (
    DEFAULT_PARTITION,
    FULL_MEMBER,
    PartitionFile,
)

LIMITED = "partition.limited-member"


def wrong_key_index(cluster: Cluster) -> Iterator[Observation]:
    for host in cluster.hosts:
        for each in ports_of(host) if host.events("retry") else ():
            keys = each.port.pkeys
            if keys and keys.value[:1] == (DEFAULT_PARTITION,) and any(key & FULL_MEMBER for key in keys.value):
                detail = "Programs use the key at index 0 unless told otherwise, and here that is a limited one."
                yield hints("partition.not-member", each.subject, detail, keys)


def limited_members(cluster: Cluster) -> Iterator[Observation]:
    """Limited members reach full ones, and never each other. Some sites want just that."""
    limited = [
        (each, keys)
        for host in cluster.hosts
        for each in ports_of(host)
        if (keys := each.port.pkeys) and keys.value and not any(key & FULL_MEMBER for key in keys.value)
    ]
    complaint = no_traffic(cluster)
    is_pair = len({id(each.host) for each, _ in limited}) > 1
    if complaint or is_pair:
        for each, keys in limited:
            detail = "It is a full member of no partition, so it cannot talk to another limited member."
            stance = suggests if is_pair else hints
            yield stance(LIMITED, each.subject, detail, keys, complaint)
    for _, file in cluster.all(PartitionFile) if complaint else ():
        if not any(rule.everyone or any(full for _, full in rule.members) for rule in file.rules):
            detail = "partitions.conf makes no host a full member of any partition."
            yield suggests(LIMITED, EVERYWHERE, detail, file.quote, complaint)
        elif rule := next((each for each in file.rules if sum(not full for _, full in each.members) > 1), None):
            detail = f"Several members of partition {rule.partition:#06x} are limited, as they are without =full."
            yield hints(LIMITED, EVERYWHERE, detail, rule.quote, complaint)


CHECKS = (wrong_key_index, limited_members)
