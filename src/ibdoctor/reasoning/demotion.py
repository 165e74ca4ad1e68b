"""A fault that working nodes have too cannot explain why another node fails."""

from msgspec.structs import replace

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.diagnosis import Finding
from ibdoctor.model.documents import Standing
from ibdoctor.model.statements import Remark
from ibdoctor.reasoning.causes import Entries

# 'On all nodes it prints:' introduces the output just below it.
_LINES_INTRODUCED = 4


def demote_shared_faults(findings: list[Finding], cluster: Cluster, entries: Entries) -> list[Finding]:
    working = {host.name for host in cluster.hosts if host.standing is Standing.WORKING}
    some_work = cluster.said(Remark.ONE_NODE) is not None
    on_all = [said.quote for said in cluster.all_said(Remark.ALL_NODES)] if some_work else []

    def is_shared(finding: Finding) -> bool:
        if entries(finding.id).harms_peers:
            return False
        if any(
            place.node in working
            for each in finding.instances
            for place in each.subject.places[:1]
            if len(each.subject.places) == 1
        ):
            return True
        first = finding.instances[0].evidence[:1]
        return any(
            q.source == said.source and 0 <= q.line - said.line <= _LINES_INTRODUCED for said in on_all for q in first
        )

    return [replace(each, demoted=True) if is_shared(each) else each for each in findings]
