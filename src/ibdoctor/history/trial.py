"""Judges one link after its repair, from a baseline reading on and without clearing a counter."""

import re
from collections.abc import Iterable

from ibdoctor.history.spells import Probation
from ibdoctor.model.errors import InputError
from ibdoctor.model.fabric import End, Node
from ibdoctor.model.hardware import PhysicalState
from ibdoctor.model.history import Hindrance, LinkHistory, Outcome, Presence, Trial, Trouble, WatchedLink, duration
from ibdoctor.model.subjects import Place, Subject

# NVIDIA takes a link out of service at three symbol errors in twelve minutes.
_FAILING_ERRORS = 3
_NAME = re.compile(r"(.+?)(?:[:/]| port )(\d{1,3})")


def link_named(name: str, links: Iterable[WatchedLink]) -> WatchedLink | None:
    """`name` is either end, as NODE:PORT. A node goes by its name, its GUID or, for a host, its adapter's name."""
    node, port = _parts(name)
    found = [
        link
        for link in links
        for place, guid in zip(link.places, link.guids, strict=True)
        if place.port == port and node in _names(place, guid)
    ]
    if len(found) > 1:
        raise InputError(
            f"{name} fits {len(found):,} links; name the host too, as in 'node07 mlx5_0:{port}', "
            f"or the switch by its GUID, as in 0x2c9030000a0b0:{port}"
        )
    return found[0] if found else None


def trial_without_link(name: str, switches: Iterable[Node]) -> Trial:
    """A sweep finds no cable at a port that is down, but the repair has failed all the same."""
    node, port = _parts(name)
    for end in (End(switch, port) for switch in switches if node in _names(switch.place(), switch.guid)):
        if port in end.node.ports and end.is_idle:
            is_disabled = end.status.physical is PhysicalState.DISABLED
            reason = "It is disabled; enable it, and try again." if is_disabled else "It is down."
            return Trial(Subject((end.place,)), Outcome.FAIL, reason, end.quote)
    raise InputError(f"no cable is known at port {port} of {node}")


def _parts(name: str) -> tuple[str, int]:
    if parts := _NAME.fullmatch(name.strip()):
        return parts[1].lower(), int(parts[2])
    raise InputError(f"{name!r} does not name a link; write SWITCH:PORT, as in leaf02:3")


def trial_of(link: LinkHistory, served: Probation, settle: float, degraded: str) -> Trial:
    """`degraded` is what a look at its ends and its neighbours had against its rate, if anything."""
    if fault := _fault(link) or degraded:
        return Trial(link.subject, Outcome.FAIL, fault, link.quote)
    errors = ("no error", "one error", "two errors")[link.points[-1].errors]
    tally = f"In {duration(served.seconds)} it carried {served.octets / 1e9:,.1f} GB with no drop and {errors}"
    hindrance = served.hindrance(link.latest, settle)
    if hindrance is None:
        return Trial(link.subject, Outcome.PASS, f"{tally}.", link.quote)
    needs = f" ({duration(settle)})" if hindrance is Hindrance.EARLY else ""
    # Traffic may yet come, but a full counter stays full.
    is_final = hindrance is Hindrance.UNREAD and bool(link.saturated)
    reason = f"{tally}; {hindrance.value}{needs}."
    return Trial(link.subject, Outcome.TOO_EARLY, reason, link.quote, is_final, hindrance)


def _fault(link: LinkHistory) -> str:
    now, totals = link.latest, link.points[-1]
    if now.presence is not Presence.SILENT and not now.is_up:
        return "It is down."
    if totals.drops:
        return "It went down again." if totals.drops == 1 else f"It went down {totals.drops:,} more times."
    if totals.errors >= _FAILING_ERRORS or any(each.kind is Trouble.ERRORS for each in link.episodes):
        return f"Its error counters grew by {totals.errors:,}."
    if link.best and 0 < now.rate < link.best.rate:
        return f"It runs at {now.described_rate}, and has run at {link.best.described_rate}."
    return ""


def _names(place: Place, guid: int) -> set[str]:
    names = (place.node, place.device, f"{place.node} {place.device}", f"{guid:#x}", f"{guid:#018x}", f"{guid:016x}")
    return {name.lower() for name in names}
