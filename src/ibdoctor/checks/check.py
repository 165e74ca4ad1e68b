"""The shape of a check."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation

Check = Callable[[Cluster], Iterable[Observation]]


def each_host(check: Callable[[Host, Cluster], Iterable[Observation]]) -> Check:
    """The check runs once for every host, so it must not itself walk all the others."""

    @wraps(check)
    def on_every_host(cluster: Cluster) -> Iterator[Observation]:
        for host in cluster.hosts:
            yield from check(host, cluster)

    return on_every_host
