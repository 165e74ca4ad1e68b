"""Runs every check."""

from functools import cache
from importlib import import_module
from pathlib import Path

from ibdoctor.checks.check import Check
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Gap
from ibdoctor.model.observations import Observation


@cache
def all_checks() -> tuple[Check, ...]:
    root = Path(__file__).parent
    names = sorted(".".join(path.relative_to(root).with_suffix("").parts) for path in root.glob("*/[a-z]*.py"))
    return tuple(check for name in names for check in getattr(import_module(f"{__package__}.{name}"), "CHECKS", ()))


def run_checks(cluster: Cluster) -> tuple[list[Observation], list[Gap]]:
    observations: list[Observation] = []
    failures: list[Gap] = []
    for check in all_checks():
        try:
            observations.extend(check(cluster))
        except Exception as error:  # One check's bug must not cost the other results.
            failures.append(Gap(f"the check {check.__name__}", f"a bug in ibdoctor: {error!r}", requested=True))
    return observations, failures
