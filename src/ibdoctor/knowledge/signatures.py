"""Known log messages, in groups by where they appear."""

from functools import cache

from ibdoctor.knowledge.files import DATA, load
from ibdoctor.model.events import Signature

GROUPS = ("kernel", "tools", "jobs")


@cache
def signatures(group: str) -> tuple[Signature, ...]:
    files = sorted((DATA / "signatures" / group).glob("*.toml"))
    return tuple(each for path in files for each in load(path, dict[str, list[Signature]])["signature"])
