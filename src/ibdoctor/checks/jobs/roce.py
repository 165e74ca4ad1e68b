"""The choice of a GID on RoCE."""

from collections.abc import Iterator

from ibdoctor.checks.jobs.job import Job, of_the_job
from ibdoctor.checks.jobs.nccl_adapters import WRONG_ADAPTER, layers_of
from ibdoctor.model.jobs import Gid, GidTable
from ibdoctor.model.observations import Observation, hints, suggests

GID_INDEX = "roce.gid-index"
_VARIABLES = ("NCCL_IB_GID_INDEX", "UCX_IB_GID_INDEX", "OMPI_MCA_btl_openib_gid_index")


def chosen_index(job: Job) -> Iterator[Observation]:
    setting = job.setting(*_VARIABLES)
    if setting is None or not setting.value.isdecimal() or not job.trouble:
        return
    for host, table in job.cluster.all(GidTable):
        for best in {gid.device: gid for gid in table.gids if _is_routable(gid)}.values():
            chosen = next((g for g in table.gids if g.device == best.device and str(g.index) == setting.value), None)
            if _is_routable(chosen) if chosen else not table.complete:
                continue
            kind = "empty" if chosen is None else "RoCE v1" if chosen.roce_version == 1 else "link-local"
            detail = f"Index {setting.value} of {best.device} is {kind}. Its routable RoCE v2 entry is {best.index}."
            yield suggests(GID_INDEX, host.subject(), detail, setting, chosen and chosen.quote, best.quote)


def _is_routable(gid: Gid) -> bool:
    return gid.roce_version == 2 and not gid.address.is_link_local


def failures_on_roce(job: Job) -> Iterator[Observation]:
    failures = job.by_host("retry", "nccl-no-path")
    layers = {layer for each in job.by_host("nccl-adapters").values() for layer in layers_of(each).values()}
    link_local = job.first("test-link-local") if job.first("test-on-roce") else None
    for each in failures.values():
        subject, is_setup = each.host.subject(), each.event.signature.name == "nccl-no-path"
        is_roce = (
            layers == {"roce"}
            or job.first("test-on-roce")
            or each.value("layer").lower() == "roce"
            or each.value("gid")
        )
        if is_setup and "ib" in layers:
            detail = "NCCL could not connect two ports, as happens when they are not on one fabric."
            yield hints(WRONG_ADAPTER, subject, detail, each.quote)
        elif is_setup:
            detail = "NCCL found no path from its GID to the peer's."
            yield (suggests if is_roce else hints)(GID_INDEX, subject, detail, each.quote)
            yield hints(WRONG_ADAPTER, subject, f"{detail} The two ports may be on different networks.", each.quote)
        elif each.value("gid").startswith("fe80") and "ib" not in layers:
            detail = f"The job uses the link-local GID {each.value('gid')}, which no router forwards."
            yield suggests(GID_INDEX, subject, detail, each.quote)
        elif link_local:
            detail = "The test uses a link-local GID, which no router forwards."
            yield suggests(GID_INDEX, subject, detail, each.quote, link_local.quote)
        elif is_roce and "ib" not in layers and not each.value("gid") and not job.setting(*_VARIABLES):
            yield hints(GID_INDEX, subject, "The job runs on RoCE, and no GID index is seen to be set.", each.quote)


CHECKS = of_the_job(chosen_index, failures_on_roce)
