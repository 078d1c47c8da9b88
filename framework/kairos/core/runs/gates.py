"""What a run must pass to be queued. Each gate gives its reason, and `why` asks the same ones."""

from collections.abc import Callable
from typing import NamedTuple

from kairos.core.placement import fit
from kairos.core.ports.reasons import Why
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.model.jobs.spec import Overlap
from kairos.model.run import Phase, Run

from . import overlap_gate
from .pool_table import Gated, Pauses, Pools


class Closed(NamedTuple):
    code: Why
    message: str
    phase: Phase = Phase.BLOCKED  # Where the run waits, or ENDED if waiting cannot help.


def _set_aside(s: View, job: Job, run: Run) -> Closed | None:
    if bug := s.jobs.aside.get(run.job):
        return Closed(Why.SET_ASIDE, bug)
    return None


def _overlap(s: View, job: Job, run: Run) -> Closed | None:
    if not overlap_gate.must_wait(s, job, run):
        return None
    overlap = job.spec.fields.overlap
    return Closed(
        Why.OVERLAP, f"A run waits for the previous one to end, since overlap is '{overlap}'."
    )


def _predecessor(s: View, job: Job, run: Run) -> Closed | None:
    """To whatever its tasks write to, a job that is deleted and created again is the same job."""
    if run.job not in s.runs.orphans or job.spec.fields.overlap is Overlap.ALLOW:
        return None
    return Closed(Why.PREDECESSOR, "It waits for the tasks of a deleted job of this name to end.")


def _paused(s: View, job: Job, run: Run) -> Closed | None:
    if s.of(Pauses).current and not job.spec.type.kept_alive:
        return Closed(Why.PAUSED, "It waits, as the cluster is paused.", Phase.GATED)
    return None


def _pools(s: View, job: Job, run: Run) -> Closed | None:
    if not (names := job.spec.shape.pools):
        return None
    pools, gated, has_place = s.of(Pools), s.of(Gated), run.phase is Phase.QUEUED
    for name in names:
        if not pools.size(name):
            return Closed(Why.POOL, f"It waits for pool '{name}', which is paused.", Phase.GATED)
        if pools.free(name) + has_place <= 0:
            message = f"It waits for a place in pool '{name}', which is full."
            return Closed(Why.POOL, message, Phase.GATED)
    for name in names:  # A place that is free is for the run whose turn it is.
        if name in gated.by_pool and not has_place and run is not gated.passing:
            return Closed(Why.POOL, f"It waits for its turn in pool '{name}'.", Phase.GATED)
    return None


def _fits(s: View, job: Job, run: Run) -> Closed | None:
    misfit = None if run.pin else fit.judge(s, job.spec_of(run), job.instances)
    if misfit is None:
        return None
    if misfit.limit is fit.Limit.AUTOSCALER:
        return Closed(Why.NO_AGENT, misfit.message, Phase.UNFIT)
    return Closed(Why.UNSATISFIABLE, misfit.message, Phase.ENDED if misfit.certain else Phase.UNFIT)


GATES: tuple[Callable[[View, Job, Run], Closed | None], ...] = (
    _set_aside,
    _predecessor,
    _overlap,
    _paused,
    _pools,
    _fits,
)


def first_closed(s: View, job: Job, run: Run) -> Closed | None:
    for gate in GATES:
        if closed := gate(s, job, run):
            return closed
    return None
