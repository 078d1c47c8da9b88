"""What becomes of a trigger that finds an earlier run of its job still active.

One slot of the clock is as good as the next, so `overlap` may drop or replace such runs. A rerun
is for something in particular, so it only ever waits its turn. A backfill is outside all this.
"""

from collections.abc import Hashable

from kairos.core.ports.notices import NoticeKind
from kairos.core.ports.output import Count
from kairos.core.runs import admission, overlap_gate
from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State
from kairos.model.jobs.fields import Overlap
from kairos.model.run import Outcome, Phase, Run, Stop, Trigger


class WaitingRequests(RunIndex):
    phases = frozenset({Phase.BLOCKED})

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.by_wish: dict[Hashable, Run] = {}

    def entered(self, job: Job, run: Run) -> None:
        if (wish := _wish(run)) and run.serial == run.origin and run.shard is None:
            self.by_wish.setdefault(wish, run)

    def left(self, job: Job, run: Run) -> None:
        if (wish := _wish(run)) and self.by_wish.get(wish) is run:
            del self.by_wish[wish]


def merge(s: State, job: Job, run: Run) -> Run | None:
    """If the run is not to start, the record that stands for it."""
    if (overlap := job.spec.fields.overlap) is Overlap.ALLOW:
        return None
    if run.rerun:
        return s.of(WaitingRequests).by_wish.get(wish) if (wish := _wish(run)) else None
    blocked = job.blocked.values() if job.blocked else ()
    waiting = (each for each in blocked if not overlap_gate.is_in_round(job, each))
    if overlap is Overlap.SKIP and not all(each.backfill for each in job.runs.values()):
        return _skip(s, job, run)
    if overlap is Overlap.QUEUE and not all(each.rerun for each in waiting):
        return _skip(s, job, run)
    return None


def start(s: State, job: Job, run: Run) -> None:
    if job.runs and job.spec.fields.overlap is Overlap.REPLACE and not run.rerun:
        for other in [each for each in job.runs.values() if not each.rerun]:
            admission.withdraw(s, other, Stop.OVERLAP, "A newer run replaced it.")
    admission.start(s, job, run)


def on_concluded(s: State, job: Job, run: Run) -> None:
    """A job that always overruns is reported once: until a run is in nobody's way."""
    if 0 < job.status.last_skip < run.origin and not run.backfill:
        s.jobs.edit(job).last_skip = 0


def _wish(run: Run) -> Hashable | None:
    """What a request for a rerun asked for. Those that named no slot are for the time of asking."""
    context = run.context
    if not (context and context.rerun and run.trigger is Trigger.MANUAL):
        return None
    slot = None if context.slot >= run.due else context.slot
    return run.job, slot, run.arguments, context.params, context.alone


def _skip(s: State, job: Job, run: Run) -> Run:
    if run.trigger is not Trigger.MANUAL:  # Whoever asked for a run is told in the reply.
        _report(s, job, run)
    # Skips in a row share one entry, or a stuck job's would push its real runs out of history.
    last = job.history[-1] if job.history else None
    if (
        last
        and (last.outcome, last.trigger) == (Outcome.SKIPPED, run.trigger)
        and all(other.origin < last.serial for other in job.runs.values())
    ):
        s.history.edit(last).slots += 1
        return last
    s.history.record(job, run, Outcome.SKIPPED, "The previous run was still active.")
    return run


def _report(s: State, job: Job, skipped: Run) -> None:
    s.out.counts[Count.SLOTS_SKIPPED] += 1
    status = s.jobs.edit(job)
    told, status.last_skip = status.last_skip, skipped.serial
    if not told:
        first = next(run for run in job.runs.values() if not run.backfill)
        detail = f"An earlier run is still {first.phase}. Later ones are skipped until it ends."
        s.tell(NoticeKind.SKIPPED, job, detail, first.id)
