"""Opens and closes the gates that operators control: pools, and the pause of all batch work."""

from collections import Counter
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from itertools import islice

from kairos.core.placement.offers import Offers
from kairos.core.placement.turns import Turns
from kairos.core.state.tables import State, View
from kairos.model.errors import NotFound, NotNow
from kairos.model.jobs.refusals import InvalidJobs
from kairos.model.jobs.spec import Spec
from kairos.model.run import Phase, Run
from kairos.model.text.wording import quoted, suggestion

from . import admission
from .pool_table import Gated, Pause, Pauses, Pool, PoolNames, Pools

MOST_POOLS = 10_000
_MOVES = 200  # In one step...
_LOOKS_PER_MOVE = 10  # ...or more if it must first rank so many that it would do little else.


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
    if not (gated.stirred and budget):
        return
    contenders = {} if s.of(Pauses).current else gated.contenders()
    budget = max(budget, len(contenders) // _LOOKS_PER_MOVE)
    for run in islice(_in_turn(s, contenders), budget):
        gated.passing, budget = run, budget - 1
        _admit(s, run)
        gated.passing = None
    gated.stirred = {} if budget else dict.fromkeys(contenders)


def next_step(s: View) -> int | None:
    gated, current = s.of(Gated), s.of(Pauses).current
    return s.now if gated.recalled or gated.stirred else (current and current.until) or None


def _admit(s: State, run: Run) -> None:
    s.subject = run.job
    admission.admit(s, s.jobs[run.job], run)
    s.subject = ""


def _in_turn(s: View, contenders: dict[PoolNames, Turns]) -> Iterator[Run]:
    """The runs that may go. Each must have gone before the next is asked for.

    That frees no place, so whoever has been passed over need not be looked at again.
    """
    pools, waiting, claimed = s.of(Pools), s.of(Gated).waiting, Counter[str]()
    fronts = [(turns.front.rank, names) for names, turns in contenders.items()]
    heapify(fronts)
    while fronts:
        _, names = heappop(fronts)
        line = waiting[names].front
        if all(pools.free(name) > claimed[name] for name in names):
            yield line.first
            if names in waiting:
                heappush(fronts, (waiting[names].front.rank, names))
            continue
        # Its pools may never have a place at the same moment, unless later runs leave it one.
        overdue = s.now - line.first.due >= s.settings.hold_after and not line.team.level.backfill
        if overdue and all(map(pools.size, names)):
            claimed.update(names)
