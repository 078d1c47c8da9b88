"""What follows when a batch or sysbatch run ends: a retry, or the job's counters and children."""

from kairos.core.placement.homes import Homes
from kairos.core.ports.notices import NoticeKind
from kairos.core.ports.output import Result
from kairos.core.runs import overlap_gate, retries, shards
from kairos.core.runs.retries import BLAMELESS, FAILURES
from kairos.core.state.cell_table import NO_RESULT, CellTable
from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State
from kairos.model.context import Context
from kairos.model.job_status import Halt
from kairos.model.run import PLACED, WAITING, Outcome, Run
from kairos.model.slots import context_of

from . import alerts, backfills, dependencies, disabling, overlap, schedules, slots

_SEVERITY = {
    Outcome.SUCCEEDED: 1,
    Outcome.KILLED: 2,
    Outcome.UNSATISFIABLE: 3,
    Outcome.LOST: 4,
    Outcome.FAILED: 4,
}


class Rounds(RunIndex):
    """The runs of each round whose end has yet to be counted, by job and origin.

    A round is the many runs that one trigger makes: a batch job's shards, or a sysbatch job's runs.
    """

    phases = WAITING | PLACED

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.open: dict[str, dict[int, set[int]]] = {}

    def entered(self, job: Job, run: Run) -> None:
        if (run.pin or run.context) and not run.reported and overlap_gate.is_in_round(job, run):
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
    called_off = False
    if run.context:
        alerts.on_ended(s, job, run)
        called_off = backfills.is_called_off(s, run)
        if outcome in FAILURES or (run.shard is not None and outcome is Outcome.SUCCEEDED):
            s.of(CellTable).on_worked(job, run.context)
    retried = not called_off and retries.retry(s, job, run, outcome)
    decisive = run
    if (run.pin or run.context) and overlap_gate.is_in_round(job, run):
        over = s.of(Rounds).close(run)
        if not retried:
            outcome, decisive = _round_outcome(s, job, run, outcome, over)
    if retried:
        return
    if job.status.last_skip:
        overlap.on_concluded(s, job, run)
    if outcome:
        count(s, job, decisive, outcome, triggers=not called_off)
    if run.context:
        backfills.on_concluded(s, run)


def count(s: State, job: Job, run: Run, outcome: Outcome, *, triggers: bool = True) -> None:
    """Takes the one result of a trigger. `run` is the one that decided it."""
    cell = None
    if slots.keeps_cells(s, job):
        context = context_of(run, job.spec)
        stopped = outcome in NO_RESULT and not backfills.is_working_on(s, job, context.slot)
        if stopped and dependencies.expect_no_more(s, job, context):
            return
        cell = s.of(CellTable).close(job, context, outcome, run.id)
    if outcome is Outcome.SUCCEEDED:
        _succeed(s, job, run)
    elif outcome in FAILURES or outcome is Outcome.UNSATISFIABLE:
        _fail(s, job, run, outcome, shards.progress(cell))
    else:
        return
    if cell and triggers and slots.counts(job, cell):
        alerts.on_success(s, job)
        dependencies.on_success(s, job, cell, context)


def _succeed(s: State, job: Job, run: Run) -> None:
    status = s.jobs.edit(job)
    errors = status.errors_since_last_success
    took = max(0, s.now - (run.queued or run.due)) if run.launched else None
    status.success_count += 1
    s.out.results.append(Result(job.name, True, took))
    if run.context and not _speaks_for_job(job, run.context):
        return
    s.jobs.clear_errors(job)
    if errors:
        status.failed_slot = 0
        s.tell(NoticeKind.RECOVERED, job, f"It succeeded after {errors} failed runs.")
    last = run.launched and status.used_up and status.fired and not status.halt
    if last and all(other.reported or other.backfill for other in job.runs.values()):
        status.halt = Halt.SPENT
        s.tell(NoticeKind.SPENT, job)


def _speaks_for_job(job: Job, context: Context) -> bool:
    """Success for an old day, or with other arguments, does not mend what failed today."""
    failed = job.status.errors_since_last_success and job.status.failed_slot
    if context.rerun and failed and (context.variant or context.slot < failed):
        return False
    return not context.backfill


def _fail(s: State, job: Job, run: Run, outcome: Outcome, progress: str) -> None:
    status, limit = s.jobs.edit(job), s.settings.disable_after_failures
    message, context = run.message, run.context
    if run.shard is not None:
        message = f"{progress} Shard {run.shard}: {message}".lstrip()
    elif overlap_gate.is_in_round(job, run):
        message = f"{run.hostname or run.pin}: {message}"
    if run.backfill:
        status.error_count += 1
        s.out.results.append(Result(job.name, False, None))
    else:
        known = status.failed_slot if status.errors_since_last_success else 0
        slot = run.due if context is None else 0 if context.variant else context.slot
        status.failed_slot = max(known, slot)
        s.jobs.count_error(job, message)
    if context and (context.rerun or job.spec.parents):
        message = f"{message}\nSlot: {context.text}"
    too_many = limit and status.errors_since_last_success >= limit and not run.backfill
    if outcome is Outcome.UNSATISFIABLE:
        s.tell(NoticeKind.UNSATISFIABLE, job, message, run.id)
    elif too_many and job.enabled:
        status.halt = Halt.FAILURES
        disabling.take_effect(s, job)
        schedules.prepare(s, job)
        s.tell(NoticeKind.DISABLED, job, message, run.id)
    else:
        s.tell(NoticeKind.FAILED, job, message, run.id)


def _round_outcome(
    s: State, job: Job, run: Run, outcome: Outcome, over: bool
) -> tuple[Outcome, Run]:
    """A round counts once, when its last run is done, and as the worst of them."""
    if outcome is Outcome.CANCELLED or outcome in BLAMELESS:
        if run.shard is not None or s.of(Homes).takes(run.pin, job.spec.shape):
            outcome = Outcome.KILLED  # Only an agent that has dropped out is excused...
        elif run.attempt:
            outcome = Outcome.FAILED  # ...and not if it had failed by then.
    if run.shard is not None and outcome is Outcome.SUCCEEDED:
        shards.on_succeeded(s, job, run, run.shard)
    rounds = dict(job.status.rounds or {})
    worst = max(outcome, rounds.pop(run.origin, Outcome.NONE), key=lambda it: _SEVERITY.get(it, 0))
    if not over:
        rounds[run.origin] = worst
    if (rounds or None) != job.status.rounds:
        s.jobs.edit(job).rounds = rounds or None
    if not over:
        return Outcome.NONE, run
    if worst is outcome:
        return worst, run
    last_attempts = {each.instance: each for each in job.history if each.origin == run.origin}
    return worst, next((each for each in last_attempts.values() if each.outcome is worst), run)
