"""Keeps, of what a finding's subjects share, only what sets them apart."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Finding


def with_telling_traits(findings: Sequence[Finding], cluster: Cluster) -> list[Finding]:
    """That sixteen slow nodes run one kernel says nothing if most of the others do too."""
    if not any(each.shared for each in findings):
        return list(findings)
    holders = Counter(
        trait
        for host in cluster.hosts
        for trait in {each for adapter, port in host.ports() for each in host.subject(adapter, port).traits}
    )

    def narrowed(finding: Finding) -> Finding:
        affected = len(finding.hosts)
        others = len(cluster.hosts) - affected
        telling = (each for each in finding.shared if others <= 0 or 2 * (holders[each] - affected) <= others)
        return replace(finding, shared=tuple(telling))

    return [narrowed(each) if each.shared else each for each in findings]
