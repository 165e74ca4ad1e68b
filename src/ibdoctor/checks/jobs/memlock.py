"""The locked-memory limit."""

import math
from collections.abc import Iterator

from ibdoctor.checks.check import each_host
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.observations import Observation, rules_out, shows, suggests
from ibdoctor.model.system import MemlockLimit

# Above the usual defaults of 64 KiB, 8 MiB and 64 MiB, and far below what a job registers.
_TOO_LOW = 64 * 2**20


@each_host
def low_limit(host: Host, _cluster: Cluster) -> Iterator[Observation]:
    for limit in {each.process: each for each in host.all(MemlockLimit)}.values():
        if limit.size.value <= _TOO_LOW:
            detail = f"The {limit.process} may lock only {limit.size.value / 1024:,.0f} KiB."
            yield (suggests if limit.process == "shell" else shows)(
                "verbs.memlock-limit", host.subject(), detail, limit.size
            )
        elif limit.size.value == math.inf and limit.process != "shell":
            yield rules_out("verbs.memlock-limit", host.subject(), f"it is unlimited for the {limit.process}")


CHECKS = (low_limit,)
