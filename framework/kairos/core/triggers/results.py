"""What follows when a batch or sysbatch run ends: a retry, or the job's counters and children."""

from kairos.core.placement.homes import Homes
from kairos.core.ports.notices import NoticeKind
from kairos.core.runs import retries
from kairos.core.runs.retries import BLAMELESS, FAILURES
from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State
from kairos.model.job_status import Halt
from kairos.model.jobs.spec import JobType
from kairos.model.run import PLACED, WAITING, Outcome, Run

from . import dependencies, overlap, schedules

_SEVERITY = {
    Outcome.SUCCEEDED: 1,
    Outcome.KILLED: 2,
    Outcome.UNSATISFIABLE: 3,
    Outcome.LOST: 4,
    Outcome.FAILED: 4,
}


class Rounds(RunIndex):
    """The runs of each sysbatch round whose end has yet to be counted, by job and origin."""

    phases = WAITING | PLACED

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.open: dict[str, dict[int, set[int]]] = {}

    def entered(self, job: Job, run: Run) -> None:
        if run.pin and job.spec.type is JobType.SYSBATCH:
            self.open.setdefault(run.job, {}).setdefault(run.origin, set()).add(run.serial)

    def left(self, job: Job, run: Run) -> None:
        """Many can end in one step, and only the last of them to be counted ends the round."""

    def forget(self, job: Job) -> None:
        self.open.pop(job.name, None)

    def close(self, run: Run) -> bool:
        """Says whether that was the last of its round."""
        rounds = self.open.get(run.job, {})
        rounds.get(run.origin, set()).discard(run.serial)
        if not rounds.get(run.origin):
            rounds.pop(run.origin, None)
        return run.origin not in rounds


def conclude(s: State, job: Job, run: Run, outcome: Outcome) -> None:
    retried = retries.retry(s, job, run, outcome)
    if job.spec.type is JobType.SYSBATCH:
        over = s.of(Rounds).close(run)
        outcome = outcome if retried else _round_outcome(s, job, run, outcome, over)
    if retried:
        return
    overlap.on_concluded(s, job, run)
    if outcome is Outcome.SUCCEEDED:
        succeed(s, job, run.lineage, run.origin, run)
    elif outcome in FAILURES or outcome is Outcome.UNSATISFIABLE:
        _fail(s, job, run)


def succeed(
    s: State, job: Job, lineage: dict[str, int] | None, serial: int, run: Run | None = None
) -> None:
    status = job.status
    errors = status.errors_since_last_success
    s.jobs.count_success(job, max(0, s.now - (run.queued or run.due)) if run else None)
    if errors:
        s.tell(NoticeKind.RECOVERED, job, f"It succeeded after {errors} failed runs.")
    last = run and status.used_up and status.fired and not status.halt
    if last and all(other.reported for other in job.runs.values()):
        s.jobs.edit(job).halt = Halt.SPENT
        s.tell(NoticeKind.SPENT, job)
    dependencies.on_success(s, job, lineage, serial)


def _fail(s: State, job: Job, run: Run) -> None:
    status, limit = job.status, s.settings.disable_after_failures
    if run.outcome is Outcome.UNSATISFIABLE:
        s.jobs.count_error(job, run.message)
        s.tell(NoticeKind.UNSATISFIABLE, job, run.message, run.id)
        return
    message = status.last_message if job.spec.type is JobType.SYSBATCH else run.message
    s.jobs.count_error(job, message)
    if limit and status.errors_since_last_success >= limit and job.enabled:
        s.jobs.edit(job).halt = Halt.FAILURES
        schedules.arm(s, job)
        for waiting in [other for other in job.runs.values() if other.phase in WAITING]:
            s.runs.end(waiting, Outcome.CANCELLED, "The job was disabled.")
        s.tell(NoticeKind.DISABLED, job, message, run.id)
    else:
        s.tell(NoticeKind.FAILED, job, message, run.id)
    if job.spec.fields.soft_error:
        dependencies.on_success(s, job, run.lineage, run.origin)


def _round_outcome(s: State, job: Job, run: Run, outcome: Outcome, over: bool) -> Outcome:
    """A round counts once, when its last agent is done. It fails if any of them failed."""
    if outcome is Outcome.CANCELLED or outcome in BLAMELESS:
        if s.of(Homes).takes(run.pin, job.spec.shape):
            outcome = Outcome.KILLED  # Only an agent that has dropped out is excused...
        elif run.attempt:
            outcome = Outcome.FAILED  # ...and not if it had failed by then.
    if outcome in FAILURES:
        s.jobs.edit(job).last_message = f"{run.hostname or run.pin}: {run.message}"
    rounds = dict(job.status.rounds or {})
    worst = max(rounds.pop(run.origin, Outcome.NONE), outcome, key=lambda it: _SEVERITY.get(it, 0))
    if not over:
        rounds[run.origin] = worst
    if (rounds or None) != job.status.rounds:
        s.jobs.edit(job).rounds = rounds or None
    return worst if over else Outcome.NONE
