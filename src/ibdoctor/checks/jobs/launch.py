"""Jobs that cannot start on another node."""

from collections import Counter
from collections.abc import Iterator

from ibdoctor.model.cluster import Cluster
from ibdoctor.model.host import Host
from ibdoctor.model.mpi import OpenMpiBuild
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.statements import Complaint, Remark
from ibdoctor.model.subjects import EVERYWHERE
from ibdoctor.model.system import NameLookup

NAMES = "host.name-resolution"


def one_direction(cluster: Cluster) -> Iterator[Observation]:
    """The same two adapters serve both directions; ssh, TCP and name lookup do not."""
    said = cluster.said(Complaint.ONE_DIRECTION)
    if said and (cluster.said(Remark.MPI_JOB) or any(cluster.all(OpenMpiBuild))):
        detail = (
            "The job works or fails by where it is started. Both runs use the same adapters, "
            "so the fault is in the launch"
        )
        yield hints(NAMES, EVERYWHERE, f"{detail}: most often a node that resolves a name wrongly.", said.quote)
        yield hints(
            "mpi.launch-blocked", EVERYWHERE, f"{detail}: a firewall or an ssh key can act one way.", said.quote
        )


def lookups(cluster: Cluster) -> Iterator[Observation]:
    answers: dict[str, list[tuple[Host, NameLookup]]] = {}
    for host, lookup in cluster.all(NameLookup):
        answers.setdefault(lookup.name.partition(".")[0].lower(), []).append((host, lookup))
    faults = [fault for name, each in answers.items() for fault in _wrong_answers(name, each)]
    yield from faults
    if not faults and len(answers) > 1 and all(len({host.name for host, _ in each}) > 1 for each in answers.values()):
        yield rules_out(NAMES, EVERYWHERE, "the nodes give the same address for each name")


def _wrong_answers(name: str, answers: list[tuple[Host, NameLookup]]) -> Iterator[Observation]:
    routable = [(host, each) for host, each in answers if each.addresses and not _is_loopback(each)]
    votes = Counter(each.addresses[0] for _, each in routable)
    # A host is the best witness of its own address.
    witness = max(routable, key=lambda pair: (votes[pair[1].addresses[0]], pair[0].name == name), default=None)
    for host, lookup in answers:
        subject, values = host.subject(), {"peer": lookup.name}
        if not lookup.addresses:
            elsewhere = f", while {witness[0].name} finds {witness[1].addresses[0]}" if witness else ""
            stance = shows if witness else suggests
            yield stance(
                NAMES,
                subject,
                f"It has no address for {lookup.name}{elsewhere}.",
                lookup.quote,
                witness and witness[1].quote,
                values=values,
            )
        elif _is_loopback(lookup) and name != "localhost":
            # Debian maps a host's own name to 127.0.1.1, and most launchers cope.
            stance = hints if host.name.partition(".")[0].lower() == name else shows
            yield stance(
                NAMES,
                subject,
                f"It resolves {lookup.name} to the loopback address {lookup.addresses[0]}.",
                lookup.quote,
                values=values,
            )
        elif witness and not set(lookup.addresses) & set(witness[1].addresses):
            detail = (
                f"It resolves {lookup.name} to {lookup.addresses[0]}, "
                f"and {witness[0].name} to {witness[1].addresses[0]}."
            )
            yield suggests(NAMES, subject, detail, lookup.quote, witness[1].quote, values=values)


def _is_loopback(lookup: NameLookup) -> bool:
    return all(address.startswith("127.") or address == "::1" for address in lookup.addresses)


CHECKS = (one_direction, lookups)
