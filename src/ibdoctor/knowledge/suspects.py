"""The usual causes of a complaint in given circumstances."""

from functools import cache

from msgspec import Struct

from ibdoctor.knowledge.files import DATA, load
from ibdoctor.model.statements import Complaint, Remark, kind_named


class Suspicion(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    when: tuple[str, ...]
    """Any one of these statements."""
    remarks: tuple[Remark, ...] = ()
    """All of these."""
    unless: tuple[Remark, ...] = ()
    suspects: tuple[str, ...]
    because: str

    @property
    def complaints(self) -> tuple[Complaint | Remark, ...]:
        return tuple(map(kind_named, self.when))


@cache
def suspicions() -> tuple[Suspicion, ...]:
    return load(DATA / "suspects.toml", dict[str, tuple[Suspicion, ...]])["suspicion"]
