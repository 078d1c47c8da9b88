"""Opens and closes the gates that operators control: pools, and the pause of all batch work."""

from collections import Counter

from kairos.core.placement.offers import Offers
from kairos.core.placement.turns import Line
from kairos.core.state.tables import State, View
from kairos.model.errors import NotFound, NotNow
from kairos.model.jobs.refusals import InvalidJobs
from kairos.model.jobs.spec import Spec
from kairos.model.run import Phase, Run
from kairos.model.text.wording import quoted, suggestion

from . import admission
from .pool_table import Gated, Pause, Pauses, Pool, PoolNames, Pools

MOST_POOLS = 10_000
_MOVES = 200  # In one step.


def set_size(s: State, name: str, size: int) -> None:
    pools = s.of(Pools)
    if name not in pools.rows and len(pools.rows) >= MOST_POOLS:
        raise NotNow(f"There are {MOST_POOLS:,} pools, which is the limit. Delete one first.")
    pools.put(Pool(name, size))
    pools.recall(name)
    s.of(Gated).stir(name)


def delete(s: State, name: str) -> None:
    pools = s.of(Pools)
    if name not in pools.rows:
        raise NotFound(f"Pool {quoted(name)} not found{suggestion(name, pools.rows)}")
    text = name.encode()  # Looking for this spares decoding most jobs.
    for job in s.jobs.values():
        if text in job.spec.encoded and name in job.spec.shape.pools:
            raise NotNow(f"Job {quoted(job.name)} names pool {quoted(name)}. Change the job first.")
    pools.drop(name)


def require_known(s: View, spec: Spec) -> None:
    """A mistyped pool would otherwise be no limit at all, or one that never opens."""
    for name in spec.shape.pools:
        if name not in (known := s.of(Pools).rows):
            raise InvalidJobs(
                f"job {quoted(spec.name)} names {quoted(name)}, which is not a pool "
                f"(`kairos pool set {name} SIZE` creates it){suggestion(name, known)}",
                "pools",
                spec.name,
            )


def pause(s: State, duration: int) -> None:
    """0 is until `resume`. Pausing again sets a new end."""
    pauses = s.of(Pauses)
    since = pauses.current.since if pauses.current else s.now
    pauses.put(Pause(since, duration and s.now + duration))
    pauses.recall()


def resume(s: State) -> None:
    gated = s.of(Gated)
    s.of(Pauses).drop("")
    gated.stirred.update(dict.fromkeys(gated.waiting))


def step(s: State) -> None:
    """Moves a bounded number of runs between the gates and the queue."""
    gated, current = s.of(Gated), s.of(Pauses).current
    if current and 0 < current.until <= s.now:
        resume(s)
    while gated.overfull:
        s.of(Pools).recall(gated.overfull.popitem()[0])
    if gated.recalled or gated.stirred:
        _move(s, gated)


def _move(s: State, gated: Gated) -> None:
    budget = _MOVES
    while gated.recalled and budget:
        run, budget = gated.recalled.popleft(), budget - 1
        if run.phase is Phase.QUEUED:
            _admit(s, run)
    s.of(Offers).suspended = bool(gated.recalled)
    while gated.stirred and budget > 0:
        fronts = {names: turns.front for names, turns in gated.contenders().items()}
        gated.stirred = dict.fromkeys(fronts)  # Without those that nobody waits for any more.
        budget -= 1 + len(fronts) // 10
        if gated_run := _next_to_go(s, fronts):
            gated.passing = gated_run
            _admit(s, gated_run)
            gated.passing = None
        else:
            gated.stirred.clear()


def next_step(s: View) -> int | None:
    gated, current = s.of(Gated), s.of(Pauses).current
    return s.now if gated.recalled or gated.stirred else (current and current.until) or None


def _admit(s: State, run: Run) -> None:
    s.subject = run.job
    admission.admit(s, s.jobs[run.job], run)
    s.subject = ""


def _next_to_go(s: View, fronts: dict[PoolNames, Line]) -> Run | None:
    if s.of(Pauses).current:
        return None
    pools = s.of(Pools)
    claimed = Counter[str]()
    for names, line in sorted(fronts.items(), key=lambda front: front[1].rank):
        if all(pools.free(name) > claimed[name] for name in names):
            return line.first
        # Its pools may never have a place at the same moment, unless later runs leave it one.
        overdue = s.now - line.first.due >= s.settings.hold_after and not line.team.level.backfill
        if overdue and all(map(pools.size, names)):
            claimed.update(names)
    return None
