"""What follows when a batch or sysbatch run ends: a retry, or the job's counters and children."""

from kairos.core.ports.calls import NoticeKind
from kairos.core.ports.output import Result
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.core.triggers import dependencies, schedules
from kairos.model.jobs.fields import setting
from kairos.model.jobs.spec import JobType
from kairos.model.records import Halt
from kairos.model.run import Outcome, Run, Stop

from . import admission, backoff

FAILURES = frozenset({Outcome.FAILED, Outcome.LOST})
BLAMELESS = frozenset({Outcome.DROPPED, Outcome.INTERRUPTED})
REJECTED = "Mesos rejected the task: "  # Trying again unchanged would be futile.


def on_ended(s: State, job: Job, run: Run) -> None:
    if not run.reported:
        conclude(s, job, run, run.outcome)
    admission.release(s, job)


def conclude(s: State, job: Job, run: Run, outcome: Outcome) -> None:
    if outcome in BLAMELESS and _again(s, job, run, run.attempt):
        return
    if outcome in FAILURES and _may_retry(job, run) and _again(s, job, run, run.attempt + 1):
        return
    if job.spec.type is JobType.SYSBATCH:
        outcome = _round_outcome(s, job, run, outcome)
    if outcome is Outcome.SUCCEEDED:
        succeed(s, job, run.cycle, run.origin, run)
    elif outcome in FAILURES or outcome is Outcome.UNSATISFIABLE:
        _fail(s, job, run)


def succeed(
    s: State, job: Job, cycle: dict[str, int] | None, serial: int, run: Run | None = None
) -> None:
    status = job.status
    errors, status.errors_since_last_success = status.errors_since_last_success, 0
    status.success_count += 1
    status.last_success = max(s.now, status.last_error + 1)
    status.failing = False
    s.save(status)
    took = max(0, s.now - (run.queued or run.due)) if run else None
    s.out.results.append(Result(job.name, True, took))
    if errors:
        s.tell(NoticeKind.RECOVERED, job, f"It succeeded after {errors} failed runs.")
    last = run and status.used_up and status.fired and not status.halt
    if last and all(other.reported for other in job.runs.values()):
        status.halt = Halt.SPENT
        s.tell(NoticeKind.SPENT, job)
    dependencies.on_success(s, job, cycle, serial)


def rejected(run: Run) -> bool:
    return run.message.startswith(REJECTED)


def count_error(s: State, job: Job, message: str) -> None:
    status = job.status
    status.error_count += 1
    status.errors_since_last_success += 1
    status.last_error = max(s.now, status.last_success + 1)
    status.last_message = message
    s.save(status)
    s.out.results.append(Result(job.name, False, None))


def _fail(s: State, job: Job, run: Run) -> None:
    status, limit = job.status, s.settings.disable_after_failures
    if run.outcome is Outcome.UNSATISFIABLE:
        count_error(s, job, run.message)
        s.tell(NoticeKind.UNSATISFIABLE, job, run.message, run.id)
        return
    message = status.last_message if job.spec.type is JobType.SYSBATCH else run.message
    count_error(s, job, message)
    status.failing = not job.outdated(run)
    if limit and status.errors_since_last_success >= limit and job.enabled:
        status.halt = Halt.FAILURES
        schedules.arm(s, job)
        for blocked in list(job.runs.values()):
            if blocked.launched == 0:
                s.end(blocked, Outcome.CANCELLED, "The job was disabled.")
        s.tell(NoticeKind.DISABLED, job, message, run.id)
    else:
        s.tell(NoticeKind.FAILED, job, message, run.id)
    if job.spec.message.soft_error:
        dependencies.on_success(s, job, run.cycle, run.origin)


def _may_retry(job: Job, run: Run) -> bool:
    """As in Chronos, a job whose last run failed for good gets one attempt until it succeeds."""
    retries = setting(job.spec.message, "retries")
    return run.attempt < retries and not (job.status.failing or rejected(run))


def _again(s: State, job: Job, old: Run, attempt: int) -> bool:
    if not job.enabled or old.stop in (Stop.USER, Stop.OVERLAP, Stop.UNWANTED):
        return False
    bound = job.spec.type is JobType.SYSBATCH
    can_return = s.fleet.takes_back(old, job.spec.shape)
    if bound and not can_return:
        return False
    # A task whose result came through the API may still be running under the old instance.
    run = admission.successor(s, job, old, attempt, f"{old.instance}+" if old.reported else "")
    if bound or (job.restarts_in_place(run.instance) and can_return):
        run.pin = old.agent_id
    wait = 0
    if attempt > old.attempt:
        custom = job.spec.message.HasField("backoff")
        wait = backoff.delay(job.spec, old) if custom else max(1, s.settings.failure_retry)
    elif old.outcome is Outcome.DROPPED:
        run.drops, wait = old.drops + 1, backoff.after_drop(old)
    admission.start(s, job, run, wait)
    return True


def _round_outcome(s: State, job: Job, run: Run, outcome: Outcome) -> Outcome:
    """A round counts once, when its last agent is done. It fails if any of them failed."""
    status = job.status
    if outcome is Outcome.CANCELLED or outcome in BLAMELESS:
        if s.fleet.takes(run.pin, job.spec.shape):
            outcome = Outcome.KILLED  # Only an agent that has dropped out is excused...
        elif run.attempt:
            outcome = Outcome.FAILED  # ...and not if it had failed by then.
    before = status.rounds.get(run.origin, Outcome.NONE) if status.rounds else Outcome.NONE
    worst = max(before, outcome, key=lambda each: _SEVERITY.get(each, 0))
    if outcome in FAILURES:
        status.last_message = f"{run.hostname or run.pin}: {run.message}"
    rounds = {**(status.rounds or {}), run.origin: worst}
    unfinished = job.origins and run.origin in job.origins
    over = not (unfinished or any(other.origin == run.origin for _, other in s.ended))
    if over:
        del rounds[run.origin]
    if outcome in FAILURES or (rounds or None) != status.rounds:
        status.rounds = rounds or None
        s.save(status)
    return worst if over else Outcome.NONE


_SEVERITY = {
    Outcome.SUCCEEDED: 1,
    Outcome.KILLED: 2,
    Outcome.UNSATISFIABLE: 3,
    Outcome.LOST: 4,
    Outcome.FAILED: 4,
}
