"""When to revive and when to suppress. docs/offers.md gives the policy and its reasons."""

from kairos.core.ports.calls import Revive, Suppress
from kairos.core.ports.output import Count
from kairos.core.state.tables import State
from kairos.core.state.timers import doubled
from kairos.model.jobs.spec import Shape

_FIRST_REPEAT = 5_000
_LONGEST_REPEAT = 300_000


def request(s: State, *, forced: bool = False) -> None:
    """Asks for a revive because there is new work, or new room for old work."""
    if forced or s.settings.revive_for_new_jobs:
        s.out.counts[Count.REVIVE_REQUESTS] += 1
        s.pace.requested = True
        s.pace.forced |= forced
        s.pace.repeats = 0


def on_subscribed(s: State) -> None:
    # Old filters survive if the master never noticed that we were gone, and we cannot tell.
    s.pace.suppressed = False
    request(s, forced=True)


def on_revived(s: State) -> None:
    s.out.counts[Count.REVIVES] += 1
    start_interval(s)


def start_interval(s: State) -> None:
    """The interval runs from the master's answer, so that the master too sees it kept."""
    s.pace.in_flight = False
    if interval := s.settings.min_revive_interval:
        s.pace.allowed = s.now + interval + 1  # `now` is rounded down.
        s.framework.revived, s.framework.reviving = s.now, False
        s.save(s.framework)


def decide(s: State) -> None:
    """Runs last in a step, so that no decline made in it can undo the revive."""
    pace, policy, waiting = s.pace, s.settings, bool(s.queue)
    if not waiting:
        pace.requested, pace.repeat_at = pace.forced, 0
    elif not pace.requested and policy.revive_for_new_jobs and s.now >= pace.repeat_at:
        s.out.counts[Count.REVIVE_REQUESTS] += 1
        pace.requested = True
        pace.repeats += 1

    if pace.requested and not pace.in_flight and s.now >= pace.allowed:
        s.out.calls.append(Revive())
        pace.requested = pace.forced = pace.suppressed = False
        pace.in_flight, pace.sent, pace.warm_until = True, s.now, 0
        first = max(_FIRST_REPEAT, policy.min_revive_interval)
        pace.repeat_at = s.now + doubled(first, pace.repeats, max(first, _LONGEST_REPEAT))
        if policy.min_revive_interval:
            s.framework.reviving = True
            s.save(s.framework)

    if policy.revive_for_new_jobs and not (pace.suppressed or waiting or _expects_work(s)):
        s.out.calls.append(Suppress())
        s.out.counts[Count.SUPPRESSES] += 1
        pace.suppressed = True


def next_decision(s: State) -> int | None:
    if s.pace.requested:
        return None if s.pace.in_flight else s.pace.allowed
    return s.pace.repeat_at if s.queue and s.settings.revive_for_new_jobs else None


def due_too_soon(s: State) -> tuple[int, Shape] | None:
    """The next slot, if it falls due before a revive would be allowed and we may stay for it.

    Mesos gives an agent to one framework a round, smallest share first. On a small cluster a few
    frameworks that linger take every round, and a neighbour with a larger share gets none.
    """
    first = s.slots.first()
    allowed = s.now + s.settings.min_revive_interval if s.pace.in_flight else s.pace.allowed
    if first is None or first[0] >= allowed or s.now >= allowed:
        return None
    if s.fleet.small and any(agent.shared for agent in s.fleet.agents.values()):
        return None
    return first[0], s.jobs[first[1]].spec.shape


def _expects_work(s: State) -> bool:
    # Without the master's list of agents, an offer is the only sign of a new one.
    watching = s.everywhere and not s.fleet.listed
    return bool(s.running_parents or s.rolling or watching or due_too_soon(s))
