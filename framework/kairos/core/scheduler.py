"""The core's front door. Events and commands go in; changes and calls come out."""

from collections.abc import Mapping

from . import dispatch
from .commands import oversight
from .commands.command import Answer, Command
from .jobs import set_aside
from .placement import offers
from .ports.events import ClockJumped, Event
from .ports.output import Output
from .runs import pools, reconciliation
from .services import reconciler
from .services.instances import Services
from .settings import Settings
from .state.tables import State, View
from .triggers import schedules

BUDGET = 40  # Timers in one step, so that a burst cannot stall the API.
_NOTE_TIME_EVERY = 60_000  # Only along with other changes, so that it costs no commit.


class Scheduler:
    """After any exception but `Refused`, throw it away and load another from the store."""

    def __init__(self, settings: Settings, aside: Mapping[str, str] = {}) -> None:
        self.state = State(settings)
        self.state.jobs.aside.update(aside)
        self._services = self.state.of(Services)

    def load(self, stored: Mapping[str, bytes], now: int, newly_aside: str = "") -> None:
        s = self._open(now)
        s.restore(stored)
        if (by := now - s.now) < 0:  # It was set back while Kairos was stopped.
            dispatch.on_event(self._open(now), ClockJumped(by))
        dispatch.on_start(s)
        set_aside.announce(s, newly_aside)
        _settle(s, self._services)

    @property
    def suspect(self) -> str:
        """After an exception, the job that was being decided about, if any."""
        return self.state.subject

    def view(self, now: int) -> View:
        self.state.now, self.state.journal.writable = now, False
        return self.state

    def handle(self, event: Event, now: int) -> None:
        s = self._open(now)
        dispatch.on_event(s, event)
        _settle(s, self._services)

    def execute(self, command: Command[Answer], now: int) -> Answer:
        """Every command passes through here."""
        s = self._open(now)
        answer = oversight.execute(s, command)
        _settle(s, self._services)
        return answer

    def step(self, now: int) -> None:
        """Does some of what is due. Call it again at `next_step`."""
        s, services = self._open(now), self._services
        if services.by_name:
            reconciler.begin_step(s)
            _settle(s, services)
        more_due = not _ring(s, services) or bool(services.postponed)
        pools.step(s)
        offers.step(s, more_due=more_due)
        reconciliation.watch_silent(s)
        _settle(s, services)

    def next_step(self) -> int | None:
        s = self.state
        if self._services.postponed:
            return s.now
        soonest = offers.next_step(s)
        if (time := pools.next_step(s)) is not None and (soonest is None or time < soonest):
            soonest = time
        for first in (s.alarms.first(), s.runs.timers.first(), s.jobs.slots.first()):
            if first and (soonest is None or first[0] < soonest):
                soonest = first[0]
        return soonest

    def take(self) -> Output:
        """Everything decided since the last time."""
        s = self.state
        output, s.out = s.out, Output()
        output.changes = s.journal.take()
        if output.changes and s.now - s.framework.clock > _NOTE_TIME_EVERY:
            self._open(s.now).edit_framework().clock = s.now
            output.changes |= s.journal.take()
        output.overtaken = s.journal.take_overtaken()
        return output

    def _open(self, now: int) -> State:
        s = self.state
        s.now, s.journal.writable = now, True
        return s


def _ring(s: State, services: Services) -> bool:
    """Fires timers within the budget. Says whether that was all of them."""
    for _ in range(BUDGET):
        if alarm := s.alarms.pop(s.now):
            alarm[0].ring(s, alarm[1])
        elif run_id := s.runs.timers.pop(s.now):
            s.subject = s.runs[run_id].job
            if s.subject not in s.jobs.aside:
                dispatch.on_timer(s, s.runs[run_id])
        elif name := s.jobs.slots.pop(s.now):
            s.subject = name
            schedules.fire(s, s.jobs[name])
        else:
            return True
        _settle(s, services)
    return False


def _settle(s: State, services: Services) -> None:
    """Draws the consequences of ended runs. A work list, as one end can lead to thousands."""
    ended = s.runs.ended
    while ended or services.awake:
        if ended:
            job, run = ended.popleft()
            s.subject = run.job
            dispatch.on_ended(s, job, run)
        else:
            reconciler.settle(s)
    s.subject = ""
