"""The entries of the knowledge base: one file for each id, read when first needed."""

from functools import cache

from ibdoctor.knowledge.files import DATA, load
from ibdoctor.model.entries import Entry
from ibdoctor.model.site import Site

LAYERS = (
    "job", "host", "pci", "adapter", "driver", "switch", "cable", "link", "topology", "sm", "subnet",
    "routing", "partition", "ipoib", "roce", "verbs", "psm", "ofi", "ucx", "mpi", "nccl", "nfs",
    "lustre", "tools", "node",
)  # fmt: skip
"""From the bottom up: other things being equal, the lower fault explains the higher."""


@cache
def known_ids() -> frozenset[str]:
    return frozenset(path.stem for path in (DATA / "findings").glob("*.toml"))


def entry(finding: str, site: Site | None = None) -> Entry:
    if site is not None and finding in site.finding:
        return site.finding[finding]
    return _built_in(finding)


def layer(finding: str) -> int:
    family = finding.partition(".")[0]
    return LAYERS.index(family) if family in LAYERS else len(LAYERS)


@cache
def _built_in(finding: str) -> Entry:
    return load(DATA / "findings" / f"{finding}.toml", Entry)
