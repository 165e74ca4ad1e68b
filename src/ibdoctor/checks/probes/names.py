"""Each node's answers for its peers' names, against the addresses that those peers really have."""

from collections import Counter
from collections.abc import Iterator, Mapping

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.evidence import Fact, Proof
from ibdoctor.model.host import Host
from ibdoctor.model.nodesets import fold
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.probes import Address, Answers, Survey

_NAMES = "host.name-resolution"


def wrong_answers(cluster: Cluster) -> Iterator[Observation]:
    hosts = {host.name: host for host in cluster.hosts}
    owned = {host.name: {str(each.address.ip): each for each in own.routable} for host, own in cluster.all(Survey)}
    answers = {host.name: _telling(host.name, own) for host, own in cluster.all(Answers)}
    asked = Counter(name for each in answers.values() for name in each)
    wrong: dict[str, dict[str, Fact[str]]] = {}
    for asker, each in answers.items():
        for name, answer in each.items():
            if name in owned and _is_wrong(answer.value, owned[name]):
                wrong.setdefault(name, {})[asker] = answer
    by_asker: dict[str, dict[str, Fact[str]]] = {}
    for name, askers in wrong.items():
        if len(askers) > max(1, asked[name] / 2):
            yield _unknown_to_most(hosts[name], askers, asked[name], owned[name])
        else:
            for asker, answer in askers.items():
                by_asker.setdefault(asker, {})[name] = answer
    yield from (_misinformed(hosts[asker], names, owned) for asker, names in by_asker.items())
    if not wrong:
        because = "each name leads to an address that its node has"
        yield from (rules_out(_NAMES, hosts[asker].subject(), because) for asker, each in answers.items() if each)


def _telling(asker: str, answers: Answers) -> dict[str, Fact[str]]:
    """Debian maps a host's own name to the loopback, and launchers cope with that."""
    return {name: it for name, it in answers.addresses.items() if name != asker or not it.value.startswith("127.")}


def _is_wrong(answer: str, owned: Mapping[str, Address]) -> bool:
    return not answer or answer.startswith("127.") or (bool(owned) and answer not in owned)


def _misinformed(host: Host, names: Mapping[str, Fact[str]], owned: Mapping[str, Mapping[str, Address]]) -> Observation:
    name, answer = min(names.items(), key=lambda each: each[0] == host.name)
    found = f"resolves {name} to {answer.value}" if answer.value else f"finds no address for {name}"
    peers = [each for each in names if each != host.name]
    effect = f"launches from {host.name} to {fold(peers)} fail" if peers else "its peers may not find their way back"
    detail = f"It {found}{_has(name, owned[name])}, so {effect}."
    fix = f"Correct {fold(names)} in /etc/hosts on {host.name}, or in the name service that it uses."
    proof: list[Proof] = [*list(names.values())[:3], *(each.quote for each in list(owned[name].values())[:1])]
    return shows(_NAMES, host.subject(), detail, *proof, values={"peer": name}, fix=fix)


def _unknown_to_most(
    host: Host, askers: Mapping[str, Fact[str]], asked: int, owned: Mapping[str, Address]
) -> Observation:
    asker, answer = next(iter(askers.items()))
    found = f"resolve its name to {answer.value}" if answer.value else "find no address for its name"
    detail = f"{len(askers)} of {asked} nodes {found}{_has('it', owned)}, so launches to it may fail."
    # An address that every node agrees on may reach it through address translation.
    is_agreed = len(askers) == asked and answer.value and all(each.value == answer.value for each in askers.values())
    stance = hints if is_agreed and not answer.value.startswith("127.") else suggests
    return stance(_NAMES, host.subject(), detail, *list(askers.values())[:3], values={"peer": asker})


def _has(who: str, owned: Mapping[str, Address]) -> str:
    return f", while {who} has {', '.join(list(owned)[:3])}" if owned else ""


CHECKS = (wrong_answers,)
