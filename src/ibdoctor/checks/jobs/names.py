"""Host names that resolve wrongly, by getent's answers and by hosts files."""

from collections import Counter
from collections.abc import Iterator

from ibdoctor.checks.jobs.job import TCP_FAILURES, Job, of_the_job
from ibdoctor.model.host import Host
from ibdoctor.model.jobs import HostsFile
from ibdoctor.model.observations import Observation, hints, rules_out, shows, suggests
from ibdoctor.model.subjects import EVERYWHERE, Place
from ibdoctor.model.system import NameLookup

NAMES = "host.name-resolution"
Answer = tuple[Host, NameLookup]


def lookups(job: Job) -> Iterator[Observation]:
    answers: dict[str, list[Answer]] = {}
    for host, lookup in job.cluster.all(NameLookup):
        answers.setdefault(_short(lookup.name), []).append((host, lookup))
    faults = list(_odd_own_names(answers)) if job.is_scanned else []
    for name, found in answers.items():
        faults += _wrong_answers(job, name, _without_own(name, found) if job.is_scanned else found)
    yield from faults
    if not faults and len(answers) > 1 and all(map(_is_unanimous, answers.values())):
        yield rules_out(NAMES, EVERYWHERE, "the nodes give the same address for each name")


def _wrong_answers(job: Job, name: str, answers: list[Answer]) -> Iterator[Observation]:
    routable = [(host, each) for host, each in answers if each.addresses and not _is_loopback(each)]
    votes = Counter(each.addresses[0] for _, each in routable)
    # A host is the best witness of its own address.
    witness = max(routable, key=lambda pair: (votes[pair[1].addresses[0]], pair[0].name == name), default=None)
    for host, lookup in answers:
        subject, values = host.subject(), {"peer": lookup.name}
        if lookup.addresses and _is_loopback(lookup):
            yield from _loopback(job, host, lookup)
        elif witness and set(lookup.addresses).isdisjoint(witness[1].addresses):
            found = (
                f"resolves {lookup.name} to {lookup.addresses[0]}" if lookup.addresses else f"cannot find {lookup.name}"
            )
            detail = f"It {found}, while {witness[0].name} finds {witness[1].addresses[0]}."
            stance = suggests if lookup.addresses else shows
            yield stance(NAMES, subject, detail, lookup.quote, witness[1].quote, values=values)
        elif not witness and not job.is_scanned:  # A scan's names may be mere ssh aliases.
            yield suggests(NAMES, subject, f"It has no address for {lookup.name}.", lookup.quote, values=values)


def _odd_own_names(answers: dict[str, list[Answer]]) -> Iterator[Observation]:
    """A node's own name is often a loopback address, which is a fault only where its peers' names are not."""
    own = [(host, each) for name, found in answers.items() for host, each in found if _short(host.name) == name]
    looped = [(host, each) for host, each in own if each.addresses and _is_loopback(each)]
    agreed = sum(_is_unanimous(answers[_short(each.name)]) for _, each in own)
    for host, lookup in looped if agreed > max(len(own) / 2, 1) else ():
        detail = f"It resolves its own name to {lookup.addresses[0]}, and its peers theirs to routable addresses."
        yield suggests(NAMES, host.subject(), detail, lookup.quote, values={"peer": lookup.name})


def _without_own(name: str, answers: list[Answer]) -> list[Answer]:
    return [(host, lookup) for host, lookup in answers if _short(host.name) != name]


def _is_unanimous(answers: list[Answer]) -> bool:
    shared = set.intersection(*(set(lookup.addresses) for _, lookup in answers))
    return bool(shared) and len({host.name for host, _ in answers}) > 1


def hosts_files(job: Job) -> Iterator[Observation]:
    """DNS may supply what a file lacks, so the files are judged only when a job fails."""
    files = list(job.cluster.all(HostsFile)) if job.failure else []
    nodes = {_short(host.name) for host in job.cluster.hosts}
    nodes |= {_short(each.value("peer")) for each in job.logged(*TCP_FAILURES, "launch-cause")}
    answers: dict[str, list[Answer]] = {}
    for host, file in files:
        for name in filter(nodes.__contains__, file.addresses):
            address = file.addresses[name]
            answers.setdefault(name, []).append((host, NameLookup(address.quote, name, (address.value,))))
    for name, found in answers.items():
        yield from _wrong_answers(job, name, found)
        if _launch_fails(job) and len(found) < len(files) <= 2 * len(found) and not _is_loopback(found[0][1]):
            witness, entry = found[0]
            detail = f"Its hosts file lacks {name}, which that of {witness.name} has."
            lacking = ((host, file) for host, file in files if name not in file.addresses)
            yield from (suggests(NAMES, host.subject(), detail, file.quote, entry.quote) for host, file in lacking)


def _loopback(job: Job, host: Host, lookup: NameLookup) -> Iterator[Observation]:
    name = _short(lookup.name)
    detail = f"It resolves {lookup.name} to the loopback address {lookup.addresses[0]}."
    if name != _short(host.name) and Place(host.name).is_named_host:
        stance = shows
    elif job.failure:
        # Debian maps a host's own name to 127.0.1.1, and most launchers cope.
        stance = suggests if _launch_fails(job) else hints
    else:
        return
    if name != "localhost":
        yield stance(NAMES, host.subject(), detail, lookup.quote, values={"peer": lookup.name})


def _launch_fails(job: Job) -> bool:
    return bool(job.first(*TCP_FAILURES) or job.one_way)


def _short(name: str) -> str:
    return name.partition(".")[0].lower()


def _is_loopback(lookup: NameLookup) -> bool:
    return all(address.startswith("127.") or address == "::1" for address in lookup.addresses)


CHECKS = of_the_job(lookups, hosts_files)
