"""MPI libraries."""

from ibdoctor.model.evidence import Fact, Quote, Value

Version = tuple[int, ...]


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


class Components(Value, frozen=True):
    """Open MPI's components, as 'framework:name'."""

    quote: Quote
    present: tuple[Fact[str], ...]
    searched: str | None
    """The filter that the listing went through: '' for none, None where that is unknown."""

    def find(self, component: str) -> Fact[str] | None:
        return next((fact for fact in self.present if fact.value == component), None)


class OpenMpiBuild(Value, frozen=True):
    version: Fact[Version] | None = None
    fabrics: Fact[frozenset[str]] | None = None
    """The only fabrics built in, from a build spec that switches the others off."""
    slurm_pmi: Fact[bool] | None = None
    components: Components | None = None
