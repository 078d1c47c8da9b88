"""Whether a run has to wait for another of its job, where `overlap` lets only one be active."""

from kairos.core.state.cell_table import CellTable
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.model.jobs.fields import JobType, Overlap
from kairos.model.run import Phase, Run


def must_wait(s: View, job: Job, run: Run) -> bool:
    others = job.active - (run.phase is not Phase.BLOCKED)
    if not others or job.spec.type.kept_alive or job.spec.fields.overlap is Overlap.ALLOW:
        return False
    if is_in_round(job, run):  # It is the round as a whole that took a turn.
        return False
    if not s.of(CellTable).backfill_runs:
        return True
    # A backfill must never delay a live slot, so neither waits for the other.
    rivals = (other for other in job.runs.values() if other is not run and not other.backfill)
    return not run.backfill and any(other.phase is not Phase.BLOCKED for other in rivals)


def is_in_round(job: Job, run: Run) -> bool:
    """Whether it is one of many that a single trigger made: a shard, or a sysbatch job's run."""
    return run.shard is not None or (bool(run.pin) and job.spec.type is JobType.SYSBATCH)
