"""Nodes that fail with partners that work, and in which direction."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from ibdoctor.checks.probes.series import Series
from ibdoctor.checks.probes.wording import finding_of, sentence
from ibdoctor.model.nodesets import fold
from ibdoctor.model.observations import Observation, shows, suggests
from ibdoctor.model.subjects import Subject
from ibdoctor.probing.blame import End, Role


def culprits(all_series: Iterable[Series]) -> Iterable[Observation]:
    """One observation for each fault of each place, however many channels and directions show it."""
    told: dict[tuple[str, Subject], Observation] = {}
    for each in (observation for series in all_series for observation in _blamed_ends(series)):
        if earlier := told.get((each.id, each.subject)):
            detail, evidence = f"{earlier.detail} {each.detail}", earlier.evidence + each.evidence
            each = replace(earlier, stance=max(earlier.stance, each.stance), detail=detail, evidence=evidence)
        told[each.id, each.subject] = each
    return told.values()


def _blamed_ends(series: Series) -> Iterator[Observation]:
    for end, witnesses in series.ledger.culprits.items():
        trials, partners = list(witnesses.values()), fold(witnesses)
        between = f"from it to {partners}" if end.role is Role.SENDER else f"to it from {partners}"
        detail = sentence(series, trials, between)
        if End(end.node, end.role.other) in series.ledger.cleared:
            detail += " The other direction works."
        switch = series.switch_of.get(end.node)
        only_afar = bool(switch) and all(series.switch_of.get(node) != switch for node in witnesses)
        if only_afar:
            detail += f" No good node on {switch} was there to test with, so that switch's uplinks may be the cause."
        stance = shows if len(witnesses) > 1 and not only_afar else suggests
        quotes = (trial.quote for trial in trials)
        yield stance(finding_of(trials[0]), series.subject(end.node), detail, *quotes, values={"peer": min(witnesses)})
