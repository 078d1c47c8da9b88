"""What becomes of a trigger that finds an earlier run of its job still active.

One slot of the clock is as good as the next, so `overlap` may drop or replace such runs. A rerun
is for something in particular, so it only ever waits its turn. A backfill is outside all this.
"""

from kairos.core.ports.notices import NoticeKind
from kairos.core.ports.output import Count
from kairos.core.runs import admission, overlap_gate
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.fields import Overlap
from kairos.model.run import Outcome, Run, Stop, Trigger


def merge(s: State, job: Job, run: Run) -> Run | None:
    """If the run is not to start, the record that stands for it."""
    if not job.runs or (overlap := job.spec.fields.overlap) is Overlap.ALLOW:
        return None
    waiting = (
        each for each in (job.blocked or {}).values() if not overlap_gate.is_in_round(job, each)
    )
    if run.rerun:
        asked = run.trigger is Trigger.MANUAL
        return next((each for each in waiting if _identical(run, each)), None) if asked else None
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


def _identical(new: Run, old: Run) -> bool:
    ours, theirs = new.context, old.context
    if not (ours and theirs and old.trigger is Trigger.MANUAL and theirs.rerun):
        return False
    named_no_slot = ours.slot >= new.due and theirs.slot >= old.due and ours.variant
    same = (new.arguments, ours.params, ours.alone) == (old.arguments, theirs.params, theirs.alone)
    return bool(same and (named_no_slot or ours.slot == theirs.slot))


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
