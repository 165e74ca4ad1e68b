"""What each kind of episode amounts to, in words."""

from collections.abc import Callable

from ibdoctor.knowledge.counters import BUSY_WAITS_PER_SECOND, HOUR
from ibdoctor.model.entries import Severity
from ibdoctor.model.evidence import Value
from ibdoctor.model.hardware import PhysicalState
from ibdoctor.model.history import (
    COUNTERS,
    DISCARDS,
    NO_MANAGER,
    SYMBOL,
    WAITS,
    Episode,
    LinkHistory,
    Presence,
    Trouble,
    clock_time,
    duration,
    period,
)
from ibdoctor.model.observations import Stance, hints, shows, suggests

_SECONDS_FOR_A_SWEEP = 30
_SECONDS_FOR_A_DRIVER_RELOAD = 60
_HANDOVERS_OF_A_FAILOVER = 2
_HEAVY_WAITS_PER_SECOND = 4 * BUSY_WAITS_PER_SECOND


class Verdict(Value, frozen=True):
    stance: Stance
    finding: str
    detail: str
    severity: Severity | None = None
    cost: float = 0


def _errors(episode: Episode, link: LinkHistory) -> Verdict:
    if episode.tolerable and episode.rising:
        detail = f"Its errors are still few, but rising {_since(episode)}: {_rise(episode.rising)}."
        return Verdict(suggests, "link.errors", detail, Severity.WARNING)
    seconds, end = _seconds(episode), max(range(len(episode.growth)), key=lambda n: sum(episode.growth[n].values()))
    growth = episode.growth[end]
    grew = ", ".join(f"{name} grew by {count:,}" for name, count in growth.items())
    where = f" at {link.subject.places[end].label}" if len(link.subject.places) > 1 else ""
    rates = [f"{sum(growth.values()) * HOUR / seconds:,.0f} an hour"]
    if (symbols := growth.get(COUNTERS[SYMBOL])) and episode.after.rate:
        rates.append(f"a bit error rate of {symbols / (episode.after.rate * 1e9 * seconds):.0e}")
    trend = f" The errors are rising: {_rise(episode.rising)}." if episode.rising else ""
    detail = f"{grew}{where} {_when(episode)}: {', '.join(rates)}.{trend}"
    return Verdict(shows, "link.errors", detail, cost=episode.count / seconds)


def _drops(episode: Episode, link: LinkHistory) -> Verdict:
    if episode.count > 1:
        detail = f"It went down and came back {episode.count:,} times {_when(episode)}."
        return Verdict(shows if episode.count > 2 else suggests, "link.flapping", detail, cost=episode.count)
    detail = f"It went down and came back once {_between(episode)}."
    places = link.subject.places
    hosts_end = [growth for place, growth in zip(places, episode.growth, strict=False) if not place.is_switch]
    if len(places) > 1 and hosts_end and not any(hosts_end):
        return Verdict(hints, "link.flapping", f"{detail} The host did not count it, as after a reboot.", Severity.INFO)
    return Verdict(hints, "link.flapping", f"{detail} A replugged cable looks the same.", Severity.WARNING)


def _congestion(episode: Episode, _link: LinkHistory) -> Verdict:
    discards, waits = (max(end.get(COUNTERS[n], 0) for end in episode.growth) for n in (DISCARDS, WAITS))
    rate = waits / _seconds(episode)
    cost = rate / BUSY_WAITS_PER_SECOND
    if not episode.tolerable:
        return Verdict(shows, "link.congestion", f"PortXmitDiscards grew by {discards:,} {_when(episode)}.", cost=cost)
    detail = f"PortXmitWait grew by {rate:,.0f} a second {_when(episode)}: it had data and no credit to send it."
    return Verdict(suggests if rate >= _HEAVY_WAITS_PER_SECOND else hints, "link.congestion", detail, cost=cost)


def _slower(episode: Episode, link: LinkHistory) -> Verdict:
    now, best = episode.after, link.best or episode.before
    detail = f"It ran at {best.described_rate} and came back at {now.described_rate}, {_since(episode)}."
    finding = "link.speed-degraded" if episode.kind is Trouble.SLOWER else "link.width-degraded"
    return Verdict(shows, finding, detail, cost=best.rate - now.rate)


def _down(episode: Episode, link: LinkHistory) -> Verdict:
    if episode.after.presence is Presence.GONE:
        stance = suggests if _seconds(episode) >= _SECONDS_FOR_A_DRIVER_RELOAD else hints
        return Verdict(stance, "link.down", f"It was up, and its adapter has been gone {_since(episode)}.")
    if episode.after.physical is PhysicalState.DISABLED:
        return Verdict(shows, "link.disabled", f"It was up, and has been disabled {_since(episode)}.")
    detail, places = f"It was up, and has been down {_since(episode)}.", link.subject.places
    if len(places) > 1 and not all(place.is_switch for place in places):
        return Verdict(suggests, "link.down", f"{detail} A host that is switched off looks the same.", Severity.WARNING)
    return Verdict(shows, "link.down", detail, cost=1)


def _unmanaged(episode: Episode, _link: LinkHistory) -> Verdict:
    stance = suggests if _seconds(episode) >= _SECONDS_FOR_A_SWEEP and episode.count > 1 else hints
    if episode.after.manager == NO_MANAGER:
        return Verdict(stance, "sm.missing", f"The master that the ports name has not answered {_since(episode)}.")
    return Verdict(stance, "sm.missing", f"It has had a link, without becoming Active, {_since(episode)}.")


def _handovers(episode: Episode, _link: LinkHistory) -> Verdict:
    now = f"it is now at LID {episode.after.manager}"
    if episode.count > _HANDOVERS_OF_A_FAILOVER:
        return Verdict(shows, "sm.unstable", f"The master changed {episode.count:,} times {_when(episode)}; {now}.")
    was = f"was at LID {episode.before.manager} and " if episode.before.manager > 0 else ""
    return Verdict(shows, "sm.changed", f"The master {was}changed {_between(episode)}; {now}.")


def _restart(episode: Episode, _link: LinkHistory) -> Verdict:
    detail = f"An end of it rebooted or reloaded its driver {_between(episode)}."
    return Verdict(suggests, "link.restarted", detail)


def _seconds(episode: Episode) -> float:
    return max(episode.end - episode.start, 1e-3)


def _when(episode: Episode) -> str:
    return _between(episode) if episode.is_over else f"in {duration(_seconds(episode))} {_since(episode)}"


def _between(episode: Episode) -> str:
    return f"between {period(episode.start, episode.end, 'and')}"


def _since(episode: Episode) -> str:
    return f"since {clock_time(episode.start)}"


def _rise(per_hour: tuple[float, float]) -> str:
    early, late = (f"{each:,.0f}" if each >= 10 else f"{each:.1f}" for each in per_hour)
    return f"from {early} to {late} an hour"


VERDICTS: dict[Trouble, Callable[[Episode, LinkHistory], Verdict]] = {
    Trouble.ERRORS: _errors,
    Trouble.DROPS: _drops,
    Trouble.CONGESTION: _congestion,
    Trouble.SLOWER: _slower,
    Trouble.NARROWER: _slower,
    Trouble.DOWN: _down,
    Trouble.UNMANAGED: _unmanaged,
    Trouble.HANDOVERS: _handovers,
    Trouble.RESTART: _restart,
}
