"""Nodes that fail with partners that work, and in which direction."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from ibdoctor.checks.probes.series import Series
from ibdoctor.checks.probes.wording import finding_of, sentence
from ibdoctor.model.nodesets import fold
from ibdoctor.model.observations import Observation, shows, suggests
from ibdoctor.model.probes import Channel, Trial
from ibdoctor.model.subjects import Subject
from ibdoctor.probing.blame import End, Role

Witnesses = Mapping[Role, Mapping[str, Trial]]
"""One node's failures in each of its roles, by partner."""

_RULES = "`nft list ruleset`, `iptables -S` or `firewall-cmd --list-all` there shows its rules."
_FIXES = {
    (Channel.TCP, Role.RECEIVER): f"Let the other nodes through that node's firewall, on every TCP port. {_RULES}",
    (Channel.TCP, Role.SENDER): f"Let that node connect to the others, on every TCP port. {_RULES}",
    (Channel.SSH, Role.RECEIVER): "Look at that node's sshd log, its host key and the user's home folder there.",
    (Channel.SSH, Role.SENDER): "Look at the user's keys and known_hosts on that node: ssh must ask for nothing.",
}


def culprits(all_series: Iterable[Series]) -> Iterable[Observation]:
    """One observation for each fault of each place, however many channels and directions show it."""
    told: dict[tuple[str, Subject], tuple[Observation, set[Role]]] = {}
    for series in all_series:
        for node, witnesses in _faults(series):
            each = _observation(series, node, witnesses)
            if (key := (each.id, each.subject)) in told:
                earlier, roles = told[key]
                is_echo = series.channel is Channel.TCP and roles == set(witnesses)
                detail = f"{earlier.detail} {'Other TCP ports are blocked too.' if is_echo else each.detail}"
                evidence = earlier.evidence + each.evidence
                each = replace(each, stance=max(earlier.stance, each.stance), detail=detail, evidence=evidence)
            told[key] = each, set(witnesses)
    return [observation for observation, _ in told.values()]


def _faults(series: Series) -> Iterator[tuple[str, Witnesses]]:
    """Both directions are one fault if they fail alike. Measurements each have their own figure."""
    faults: dict[tuple[str, str, Role | None], dict[Role, dict[str, Trial]]] = {}
    for end, trials in series.ledger.culprits.items():
        kind = finding_of(next(iter(trials.values())))
        faults.setdefault((end.node, kind, end.role if series.channel.unit else None), {})[end.role] = trials
    return ((node, witnesses) for (node, _, _), witnesses in faults.items())


def _observation(series: Series, node: str, witnesses: Witnesses) -> Observation:
    roles = [role for role in Role if role in witnesses]
    trials = [trial for role in roles for trial in witnesses[role].values()]
    partners = {partner for each in witnesses.values() for partner in each}
    ways = (f"{'from it to' if role is Role.SENDER else 'to it from'} {fold(witnesses[role])}" for role in roles)
    detail = sentence(series, trials, " and ".join(ways))
    if End(node, roles[0].other) in series.ledger.cleared:
        detail += " The other direction works."
    switch = series.switch_of.get(node)
    only_afar = bool(switch) and all(series.switch_of.get(partner) != switch for partner in partners)
    if only_afar:
        detail += f" No good node on {switch} was there to test with, so that switch's uplinks may be the cause."
    stance = shows if len(partners) > 1 and not only_afar else suggests
    return stance(
        finding_of(trials[0]),
        series.subject(node),
        detail,
        *(trial.quote for trial in trials),
        values={"peer": min(partners)},
        fix=_FIXES.get((series.channel, roles[-1]), ""),
    )
