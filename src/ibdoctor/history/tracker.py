"""Folds one link's readings into episodes, a step at a time and in bounded memory."""

import math
from collections import deque
from collections.abc import Container

from ibdoctor.history.curve import Curve
from ibdoctor.history.quoting import Quoter
from ibdoctor.history.spells import Probation, Spell, full_counters
from ibdoctor.history.steps import Step, step_between, with_last_known
from ibdoctor.history.tolerance import Tolerance
from ibdoctor.knowledge.counters import BUSY_WAITS_PER_SECOND
from ibdoctor.model.hardware import PortState
from ibdoctor.model.history import (
    DISCARDS,
    ERRORS,
    NO_MANAGER,
    WAITS,
    Episode,
    LinkHistory,
    LinkReading,
    Presence,
    Trouble,
    WatchedLink,
)
from ibdoctor.model.subjects import Subject

_STATES = (Trouble.DOWN, Trouble.UNMANAGED, Trouble.SLOWER, Trouble.NARROWER)
"""These end the moment that the link is seen without them. The others have to stay away for a while."""
_MOST_EPISODES = 2000
_BOOT_SECONDS = 180
# Firmware, network boot and driver each train the link anew, and a switch counts them all.
_DROPS_OF_A_BOOT = 3


class Tracker:
    def __init__(self, link: WatchedLink, first: LinkReading, row: int, quote: Quoter, settle: float) -> None:
        self._has_both_ends, self._quote, self._settle = len(link.places) > 1, quote, settle
        self._latest, self._latest_row = first, row
        self._seen, self._seen_row = first, row
        self._curve = Curve(first)
        self.probation = Probation(ERRORS, needs_traffic=True)
        self._spells: dict[Trouble, Spell] = {}
        self._over: deque[Episode] = deque(maxlen=_MOST_EPISODES)
        self._errors, self._discards = Tolerance(ERRORS), Tolerance((DISCARDS,))
        self._best = first if first.state is PortState.ACTIVE else None
        self._manager = max(0, first.manager) if first.state is PortState.ACTIVE else 0
        self._outage: Step | None = None
        self._outage_drops = 0
        self._restart_time = -math.inf
        self._excused_drops = 0

    def add(self, reading: LinkReading, row: int) -> None:
        self._latest, self._latest_row = reading, row
        if reading.presence is Presence.SILENT:
            return
        if reading.presence is Presence.REPLACED:
            for kind in list(self._spells):
                self._close(kind)
            return
        known = with_last_known(reading, self._seen)
        step = step_between(self._seen, known, (self._seen_row, row))
        self._seen, self._seen_row = known, row
        if step.is_steady:
            for probation in (self.probation, *(spell.probation for spell in self._spells.values())):
                probation.serve(step, reading)
        self._follow_restarts(step)
        self._curve.add(step, self._follow_drops(step))
        self._follow_counters(step)
        self._follow_state(step)
        for kind, spell in list(self._spells.items()):
            if kind not in _STATES and spell.hindrance(reading, self._settle) is None:
                self._close(kind)

    @property
    def latest(self) -> LinkReading:
        return self._latest

    @property
    def is_at_rest(self) -> bool:
        """A cable of the fabric with nothing going on. Its quiet readings can wait, and be added as one."""
        latest = self._latest
        return self._has_both_ends and not self._spells and latest.state is PortState.ACTIVE and not latest.manager

    def has_had(self, kinds: Container[Trouble]) -> bool:
        return any(episode.kind in kinds for episode in self._over)

    def forget_events(self) -> None:
        """Starts afresh, but for the state that the link is in and the best that it has done."""
        self._spells = {kind: spell for kind, spell in self._spells.items() if kind in _STATES}
        self._over.clear()
        self._errors, self._discards = Tolerance(ERRORS), Tolerance((DISCARDS,))
        self._curve = Curve(self._seen)
        self.probation = Probation(ERRORS, needs_traffic=True)
        self._outage, self._outage_drops, self._excused_drops = None, 0, 0

    def history(self, link: WatchedLink) -> LinkHistory:
        latest = self._latest
        ongoing = (
            spell.episode(
                self._quote, is_over=False, hindrance=None if kind in _STATES else spell.hindrance(latest, self._settle)
            )
            for kind, spell in self._spells.items()
            if not spell.is_burst
        )
        return LinkHistory(
            Subject(link.places),
            latest,
            self._quote(latest, self._latest_row),
            (*self._over, *ongoing),
            tuple(self._curve.points),
            tuple(full_counters(latest, range(DISCARDS))),
            bool(full_counters(latest, (DISCARDS, WAITS))),
            self._best,
        )

    def _follow_restarts(self, step: Step) -> None:
        if step.restarted and (step.rebooted or step.drops or not step.before.is_up):
            # The restart began when the link went down, however long the host then took.
            if self._outage:
                self._note(Trouble.RESTART, self._outage, 0)
            self._restart_time, self._outage, self._outage_drops = step.after.time, None, 0
            self._excused_drops = _DROPS_OF_A_BOOT if self._has_both_ends else 0
            self._spells.pop(Trouble.DOWN, None)
            self._note(Trouble.RESTART, step)
            self._close(Trouble.RESTART)

    def _follow_drops(self, step: Step) -> int:
        """A drop counts once the link is back: only then do its counters show whether an end restarted."""
        if not step.restarted and step.after.presence is Presence.SEEN and step.drops:
            self._outage = self._outage or step
            self._outage_drops += step.drops
        if self._outage is None or not step.after.is_up:
            return 0
        outage, drops, self._outage, self._outage_drops = self._outage, self._outage_drops, None, 0
        if self._is_booting(step) and drops < self._excused_drops:
            self._excused_drops -= drops
            return 0
        if outage is not step:
            self._note(Trouble.DROPS, outage, 0)
        self._note(Trouble.DROPS, step, drops)
        return drops

    def _follow_counters(self, step: Step) -> None:
        if not step.is_steady:
            return
        for each in self._errors.excess(step):
            self._note(Trouble.ERRORS, each, each.errors).tolerable = False
        if step.errors:
            self._follow_trend(step)
        discarding = self._discards.excess(step)
        for each in discarding:
            self._note(Trouble.CONGESTION, each).tolerable = False
        if not discarding and step.most[WAITS] >= BUSY_WAITS_PER_SECOND * step.seconds > 0:
            self._note(Trouble.CONGESTION, step)

    def _follow_trend(self, step: Step) -> None:
        rise, spell = self._curve.rise(), self._spells.get(Trouble.ERRORS)
        if rise and spell is None:
            spell = self._note(Trouble.ERRORS, step, step.errors)
            spell.start = rise.start
        elif rise and spell and spell.last is not step:
            spell.extend(step, step.errors)
        if spell and (rise or not spell.tolerable):
            spell.rising = rise and rise.per_hour

    def _follow_state(self, step: Step) -> None:
        now, booting = step.after, self._is_booting(step)
        self._hold(Trouble.DOWN, step, not now.is_up and self._best is not None and not booting)
        is_unmanaged = now.is_up and (now.state is not PortState.ACTIVE or now.manager == NO_MANAGER)
        self._hold(Trouble.UNMANAGED, step, is_unmanaged and not booting)
        # A link may pass through lower rates on its way to Active.
        if now.state is not PortState.ACTIVE:
            return
        best = self._best = now if self._best is None or now.rate >= self._best.rate else self._best
        if now.speed and now.lanes and best.speed and best.lanes:
            self._hold(Trouble.SLOWER, step, now.speed < best.speed)
            self._hold(Trouble.NARROWER, step, now.lanes < best.lanes)
        if now.manager > 0:
            if self._manager not in (0, now.manager):
                self._note(Trouble.HANDOVERS, step)
            self._manager = now.manager

    def _is_booting(self, step: Step) -> bool:
        return 0 <= step.after.time - self._restart_time < _BOOT_SECONDS

    def _hold(self, kind: Trouble, step: Step, holds: bool) -> None:
        if holds:
            self._note(kind, step)
        elif kind in (Trouble.DOWN, Trouble.UNMANAGED):
            self._spells.pop(kind, None)  # What is left of either is a drop.
        elif kind in self._spells:
            self._close(kind)

    def _note(self, kind: Trouble, step: Step, count: int = 1) -> Spell:
        if kind not in self._spells:
            self._spells[kind] = Spell(kind, step.before.time, step, step)
        self._spells[kind].extend(step, count)
        return self._spells[kind]

    def _close(self, kind: Trouble) -> None:
        spell = self._spells.pop(kind)
        if not spell.is_burst:
            self._over.append(spell.episode(self._quote, is_over=True))
