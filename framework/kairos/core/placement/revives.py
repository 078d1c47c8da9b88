"""When to revive and when to suppress. docs/offers.md gives the policy and its reasons."""

from kairos.core.ports.calls import Revive, Suppress
from kairos.core.ports.output import Count
from kairos.core.state.parts import Part, Stored
from kairos.core.state.tables import State, View
from kairos.core.state.timers import doubled
from kairos.model.jobs.spec import Shape

from .queue import Queue

_FIRST_REPEAT = 5_000
_LONGEST_REPEAT = 300_000


class Revives(Part):
    """Where we stand with the master's allocator."""

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.suppressed = False
        self.requested = False  # A revive is wanted and has yet to be sent.
        self.forced = False  # It must be sent even if no work waits by then.
        self.in_flight = False
        self.count = 0  # Of those sent.
        self.sent = 0
        self.for_work = False  # Kairos was busy when it was sent, or has queued runs since.
        self.allowed = 0  # When the next REVIVE may leave.
        self.repeat_at = 0  # When work that is still unplaced asks again.
        self.repeats = 0
        self.warm_agent = ""  # The one agent on a short filter...
        self.warm_until = 0  # ...and when that filter ends.
        self.expecting: set[str] = set()  # Jobs that are about to queue runs, as in a rollout.

    def restore(self, stored: Stored) -> None:
        s = self._s
        # A REVIVE that may have left just before the crash counts as leaving now.
        revived = s.now if s.framework.reviving else min(s.framework.revived, s.now)
        self.allowed = revived + s.settings.min_revive_interval + 1 if revived else 0

    def shift(self, by: int) -> None:
        self.allowed += by
        self.repeat_at += by
        self.sent += by
        self._s.edit_framework().revived += by


def request(s: State, *, forced: bool = False) -> None:
    """Asks for a revive because there is new work, or new room for old work."""
    if forced or s.settings.revive_for_new_jobs:
        s.out.counts[Count.REVIVE_REQUESTS] += 1
        pace = s.of(Revives)
        pace.requested, pace.repeats = True, 0
        pace.forced |= forced


def on_subscribed(s: State) -> None:
    # Old filters survive if the master never noticed that we were gone, and we cannot tell.
    pace = s.of(Revives)
    pace.suppressed, pace.for_work = False, _is_busy(s)
    request(s, forced=True)


def on_revived(s: State) -> None:
    s.out.counts[Count.REVIVES] += 1
    start_interval(s)


def start_interval(s: State) -> None:
    """The interval runs from the master's answer, so that the master too sees it kept."""
    s.of(Revives).in_flight = False
    if interval := s.settings.min_revive_interval:
        s.of(Revives).allowed = s.now + interval + 1  # `now` is rounded down.
        framework = s.edit_framework()
        framework.revived, framework.reviving = s.now, False


def on_progress(s: State) -> None:
    """The wait between repeats grows only while asking brings nothing."""
    pace = s.of(Revives)
    pace.repeats, pace.repeat_at = 0, min(pace.repeat_at, pace.sent + _first_repeat(s))


def decide(s: State, *, keeping: bool) -> None:
    """Runs last in a step, so that no decline made in it can undo the revive.

    `keeping` says that offers are wanted even if no run is queued.
    """
    pace, settings, waiting = s.of(Revives), s.settings, bool(s.of(Queue))
    pace.for_work |= waiting
    if not waiting:
        pace.requested, pace.repeat_at = pace.forced, 0
    elif not pace.requested and settings.revive_for_new_jobs and s.now >= pace.repeat_at:
        s.out.counts[Count.REVIVE_REQUESTS] += 1
        pace.requested = True
        pace.repeats += 1

    if pace.requested and not pace.in_flight and s.now >= pace.allowed:
        s.out.calls.append(Revive())
        pace.requested = pace.forced = pace.suppressed = False
        pace.in_flight, pace.sent, pace.warm_until = True, s.now, 0
        pace.count, pace.for_work, first = pace.count + 1, _is_busy(s), _first_repeat(s)
        pace.repeat_at = s.now + doubled(first, pace.repeats, max(first, _LONGEST_REPEAT))
        if settings.min_revive_interval:
            s.edit_framework().reviving = True

    if settings.revive_for_new_jobs and not (
        pace.suppressed or waiting or keeping or _expects_work(s)
    ):
        s.out.calls.append(Suppress())
        s.out.counts[Count.SUPPRESSES] += 1
        pace.suppressed = True


def next_decision(s: View, *, keeping: bool) -> int | None:
    pace = s.of(Revives)
    if pace.requested or keeping:
        return None if pace.in_flight else pace.allowed
    return pace.repeat_at if s.of(Queue) and s.settings.revive_for_new_jobs else None


def due_too_soon(s: State) -> tuple[int, Shape] | None:
    """The next slot, if it falls due before a revive would be allowed and we may stay for it.

    Mesos gives an agent to one framework a round, smallest share first. On a small cluster a few
    frameworks that linger take every round, and a neighbour with a larger share gets none.
    """
    first, pace = s.jobs.slots.first(), s.of(Revives)
    allowed = s.now + s.settings.min_revive_interval if pace.in_flight else pace.allowed
    if first is None or first[0] >= allowed or s.now >= allowed:
        return None
    if s.agents.small and any(agent.reach and agent.total for agent in s.agents.values()):
        return None
    return first[0], s.jobs[first[1]].spec.shape


def _first_repeat(s: View) -> int:
    return max(_FIRST_REPEAT, s.settings.min_revive_interval)


def _is_busy(s: View) -> bool:
    """A new leader's queue may be empty only until it hears which of its tasks have ended."""
    first = s.jobs.slots.first()
    return bool(s.runs or (first and first[0] <= s.now + s.settings.min_revive_interval))


def _expects_work(s: State) -> bool:
    # Without the master's list of agents, an offer is the only sign of a new one.
    watching = s.jobs.everywhere and not s.agents.listed
    return bool(s.jobs.running_parents or s.of(Revives).expecting or watching or due_too_soon(s))
