"""What becomes of a trigger that finds an earlier run of its job still active."""

from kairos.core.ports.notices import NoticeKind
from kairos.core.ports.output import Count
from kairos.core.runs import admission
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.spec import Overlap
from kairos.model.run import Outcome, Run, Stop, Trigger


def trigger(s: State, job: Job, run: Run) -> Run:
    """Starts a batch or sysbatch run as the job's `overlap` allows. Returns its record."""
    overlap = job.spec.fields.overlap if job.runs else Overlap.ALLOW
    if overlap is Overlap.SKIP or (overlap is Overlap.QUEUE and job.blocked):
        return _skip(s, job, run)
    if overlap is Overlap.REPLACE:
        for other in list(job.runs.values()):
            admission.withdraw(s, other, Stop.OVERLAP, "A newer run replaced it.")
    admission.start(s, job, run)
    return run


def on_concluded(s: State, job: Job, run: Run) -> None:
    """A job that always overruns is reported once: until a run is in nobody's way."""
    if 0 < job.status.last_skip < run.origin:
        s.jobs.edit(job).last_skip = 0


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
        first = next(iter(job.runs.values()))
        detail = f"An earlier run is still {first.phase}. Later ones are skipped until it ends."
        s.tell(NoticeKind.SKIPPED, job, detail, first.id)
