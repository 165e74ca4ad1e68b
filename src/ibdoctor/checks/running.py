"""Runs every check."""

from functools import cache
from importlib import import_module
from pathlib import Path

from ibdoctor.checks.check import Check
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Gap
from ibdoctor.model.observations import Observation

EVERY_CHECK = ("*/[a-z]*",)
OF_ONE_NODE = ("node/[a-z]*", "logs/[a-z]*", "jobs/memlock", "jobs/verbs", "peers/expectations", "peers/twins")
"""Those that can speak of what a health check collects. Loading the others would be a tenth of its time."""


@cache
def checks_in(modules: tuple[str, ...]) -> tuple[Check, ...]:
    paths = (path for pattern in modules for path in Path(__file__).parent.glob(f"{pattern}.py"))
    names = sorted(f"{path.parent.name}.{path.stem}" for path in paths)
    return tuple(check for name in names for check in getattr(import_module(f"{__package__}.{name}"), "CHECKS", ()))


def run_checks(cluster: Cluster, modules: tuple[str, ...] = EVERY_CHECK) -> tuple[list[Observation], list[Gap]]:
    observations: list[Observation] = []
    failures: list[Gap] = []
    for check in checks_in(modules):
        try:
            observations.extend(check(cluster))
        except Exception as error:  # One check's bug must not cost the other results.
            failures.append(Gap(f"the check {check.__name__}", f"a bug in ibdoctor: {error!r}", requested=True))
    return observations, failures
