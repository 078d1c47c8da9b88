"""What ends when a job is disabled, whether by an operator or for its failures."""

from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.run import WAITING, Outcome, Trigger

from . import backfills


def take_effect(s: State, job: Job) -> None:
    """Its tasks go on. Its schedule must be prepared afterwards."""
    waiting = [run for run in job.runs.values() if run.phase in WAITING]
    # A slot that launched nothing does not use up the schedule's count.
    unused = {run.origin for run in waiting if run.trigger is Trigger.SCHEDULE and not run.attempt}
    unused -= {run.origin for run in (*job.history, *job.runs.values()) if run.launched}
    s.jobs.edit(job).fired = max(0, job.status.fired - len(unused))
    if unused and not job.status.fired:  # So it begins afresh when it is enabled.
        job.status.next_slot = None
    for run in waiting:  # Only now, as they push older runs out of the history.
        s.runs.end(run, Outcome.CANCELLED, "The job was disabled.")
    backfills.on_disabled(s, job)
