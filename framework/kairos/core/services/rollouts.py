"""Replaces a job's tasks in batches: for a new version, or because an operator asked."""

from collections import deque

from kairos.core.ports.calls import NoticeKind
from kairos.core.runs import admission, kills, retries
from kairos.core.state.job_table import Job, Progress
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm
from kairos.model.errors import NotNow
from kairos.model.jobs.batches import batch_size
from kairos.model.jobs.fields import duration, setting
from kairos.model.jobs.spec import JobType
from kairos.model.records import Rollout, RolloutKind, RolloutPhase
from kairos.model.run import PLACED, WAITING, Outcome, Phase, Run, Stop
from kairos.model.time.durations import format_duration

DEFAULT_TIMEOUT = 300_000
MAX_NOTES = 50


def restart(
    s: State,
    name: str,
    *,
    reschedule: bool = False,
    size: str = "1",
    wait: int = 0,
    timeout: int = DEFAULT_TIMEOUT,
) -> Rollout:
    job = s.job(name)
    if reschedule and job.spec.type is JobType.SYSBATCH:
        raise NotNow("A sysbatch job cannot be rescheduled: each task belongs to its agent.")
    if job.progress:
        raise NotNow(f"Job '{name}' already has a rollout under way. Wait for it, or cancel it.")
    if not job.enabled:
        raise NotNow(f"Job '{name}' is disabled, so its tasks would not come back.")
    kind = RolloutKind.RESCHEDULE if reschedule else RolloutKind.RESTART
    return _begin(s, job, kind, size, wait, 0, timeout)


def update(s: State, job: Job) -> None:
    """Begins an update if an outdated task can be replaced and the version is not known bad."""
    if job.progress or job.update_stopped or not job.enabled:
        return
    outdated = [run for run in job.runs.values() if job.outdated(run) and _replaceable(run)]
    shown = job.rollout is not None and job.rollout.version >= job.status.task_version
    if any(not (shown and _obstacle(s, job, RolloutKind.UPDATE, run)) for run in outdated):
        policy = job.spec.message.update
        _begin(
            s,
            job,
            RolloutKind.UPDATE,
            setting(policy, "batch_size"),
            duration(policy, "batch_wait"),
            duration(policy, "min_healthy"),
            duration(policy, "timeout"),
        )


def cancel(s: State, name: str) -> Rollout:
    job = s.job(name)
    if not (job.progress and job.rollout):
        raise NotNow(f"Job '{name}' has no rollout under way.")
    finish(s, job, RolloutPhase.CANCELLED, "An operator cancelled it.")
    return job.rollout


def resume(s: State, job: Job, rollout: Rollout) -> None:
    """After a restart. The time that Kairos was away does not count against the batch."""
    job.progress = Progress(_targets(job, rollout), dict.fromkeys(rollout.batch))
    s.rolling[job.name] = job
    _set_deadline(s, rollout, s.now + rollout.timeout if rollout.batch else rollout.deadline)
    for instance in rollout.batch:
        check(s, job, instance)


def finish(s: State, job: Job, phase: RolloutPhase, message: str = "") -> None:
    rollout = job.rollout
    if not (job.progress and rollout):
        return
    batch = rollout.batch
    rollout.replaced = replaced(job)
    rollout.phase, rollout.message, rollout.ended = phase, message, s.now
    # What is not back yet stays on record, for the next update to begin with.
    rollout.batch, rollout.deadline, job.progress = tuple(job.progress.pending), 0, None
    del s.rolling[job.name]
    s.deadlines.cancel((Alarm.ROLLOUT, job.name))
    s.save(rollout)
    if phase is RolloutPhase.FAILED:
        s.tell(NoticeKind.ROLLOUT_FAILED, job, message)
    # An instance must not stay down for want of room on the agent it came from.
    for run in map(job.runs.get, batch):
        if run and run.pin and run.phase in WAITING and not job.spec.type.on_every_agent:
            admission.unpin(s, job, run)


def replaced(job: Job) -> int:
    """How many tasks the job's rollout has replaced, this batch's included."""
    if job.rollout is None:
        return 0
    back = len(job.rollout.batch) - len(job.progress.pending) if job.progress else 0
    return job.rollout.replaced + back


def on_ended(s: State, job: Job, run: Run) -> None:
    """Comes before the run is replaced, since a failed update changes what replaces it."""
    rollout, progress = job.rollout, job.progress
    if not (rollout and progress):
        return
    bad = run.outcome in retries.FAILURES or run.outcome is Outcome.UNSATISFIABLE
    if rollout.kind is RolloutKind.UPDATE:
        ours = not job.outdated(run) and run.outcome is not Outcome.LOST  # Agents do get lost.
    else:
        ours = run.serial > rollout.serial and run.instance in progress.pending
    if bad and ours:
        where = f" on {run.hostname}" if run.hostname else ""
        finish(s, job, RolloutPhase.FAILED, f"A replacement failed{where}: {run.message}")


def check(s: State, job: Job, instance: str, *, steady: bool = False) -> None:
    """Looks again at an instance to which something has happened."""
    rollout, progress = job.rollout, job.progress
    if not (rollout and progress and instance in progress.pending):
        return None
    run = job.runs.get(instance)
    if run:
        alarm = (Alarm.STEADY, run.id)
        checked = job.spec.message.HasField("health_check")
        if run.phase is not Phase.RUNNING or run.stop or (checked and not run.healthy):
            return s.deadlines.cancel(alarm)
        if rollout.min_healthy and not steady:
            return s.deadlines.set(alarm, s.deadlines.times.get(alarm, s.now + rollout.min_healthy))
    elif job.spec.type is JobType.SYSTEM:
        agent = s.fleet.agents.get(instance)
        _skip(rollout, agent.hostname if agent else instance, "the agent dropped out meanwhile")
        place = rollout.batch.index(instance)
        rollout.batch = rollout.batch[:place] + rollout.batch[place + 1 :]
        s.save(rollout)
    del progress.pending[instance]
    if not progress.pending:
        rollout.replaced += len(rollout.batch)
        rollout.batch = ()
        if rollout.batch_wait and progress.todo:
            return _set_deadline(s, rollout, s.now + rollout.batch_wait)
        _next_batch(s, job, rollout, progress)
    return None


def on_deadline(s: State, job: Job) -> None:
    rollout, progress = job.rollout, job.progress
    assert rollout and progress
    if not rollout.batch:
        return _next_batch(s, job, rollout, progress)
    late, limit = len(progress.pending), format_duration(rollout.timeout)
    message = f"{late} of {len(rollout.batch)} tasks in the batch were not back within {limit}."
    return finish(s, job, RolloutPhase.FAILED, message)


def _begin(
    s: State, job: Job, kind: RolloutKind, size: str, wait: int, min_healthy: int, timeout: int
) -> Rollout:
    rollout = Rollout(
        job.name, s.serial + 1, kind, job.version, s.now, 0, 0, wait, min_healthy, timeout
    )
    todo = _targets(job, rollout)
    rollout.total, rollout.batch_size = len(todo), batch_size(size, len(todo))
    s.next_serial()
    progress = Progress(todo, {})
    # Otherwise each bad version in a row would take down one more batch.
    unproven = job.rollout.batch if job.rollout and kind is RolloutKind.UPDATE else ()
    for run in filter(None, map(job.runs.get, unproven)):
        if not _replaceable(run):
            progress.pending[run.instance] = None
            rollout.total += 1
        elif job.outdated(run) and not _obstacle(s, job, kind, run):
            _take(s, job, rollout, progress, run)
    job.rollout, job.progress = rollout, progress
    s.rolling[job.name] = job
    _next_batch(s, job, rollout, progress)
    return rollout


def _targets(job: Job, rollout: Rollout) -> deque[Run]:
    found = [
        run
        for run in job.runs.values()
        if _replaceable(run) and rollout.reached < run.serial < rollout.serial
        if rollout.kind is not RolloutKind.UPDATE or job.outdated(run)
    ]
    return deque(sorted(found, key=lambda run: run.serial))


def _replaceable(run: Run) -> bool:
    return run.phase in PLACED and not (run.stop or run.reported)


def _take(s: State, job: Job, rollout: Rollout, progress: Progress, run: Run) -> None:
    in_place = rollout.kind is RolloutKind.RESTART or job.spec.type.on_every_agent
    progress.pending[run.instance] = None
    kills.stop(s, run, Stop.RESTART if in_place else Stop.RESCHEDULE)


def _skip(rollout: Rollout, hostname: str, why: str) -> None:
    rollout.skipped += 1
    rollout.notes = (*rollout.notes, f"{hostname}: {why}")[:MAX_NOTES]


def _next_batch(s: State, job: Job, rollout: Rollout, progress: Progress) -> None:
    while progress.todo and len(progress.pending) < rollout.batch_size:
        run = progress.todo.popleft()
        rollout.reached = run.serial
        if not _replaceable(run):
            continue
        if obstacle := _obstacle(s, job, rollout.kind, run):
            _skip(rollout, run.hostname, obstacle)
        else:
            _take(s, job, rollout, progress, run)
    rollout.batch = tuple(progress.pending)
    if rollout.batch:
        return _set_deadline(s, rollout, s.now + rollout.timeout)
    rollout.total = rollout.replaced + rollout.skipped  # Some may have ended by themselves.
    finish(s, job, RolloutPhase.DONE)
    if job.spec.type.kept_alive:
        update(s, job)  # An agent that was passed over may be eligible again by now.
    return None


def _obstacle(s: State, job: Job, kind: RolloutKind, run: Run) -> str:
    """Why the task could not come back if it were stopped."""
    if not job.enabled:
        return "the job is disabled"
    if run.phase is Phase.UNREACHABLE:
        return "the agent is unreachable"
    fleet, shape = s.fleet, job.spec.shape
    if kind is RolloutKind.RESTART or job.spec.type.on_every_agent:
        agent = fleet.agents.get(run.agent_id)
        if agent is None:
            return "the agent is ineligible" if run.hostname in fleet.cordons else ""
        if why := fleet.barred(agent):
            return f"the agent is {why}"
        return "" if agent.could_hold(shape) else "the agent cannot hold the present version"
    if fleet.trusted and not fleet.has_home(shape):
        return "no eligible agent could take its replacement"
    return ""


def _set_deadline(s: State, rollout: Rollout, deadline: int) -> None:
    rollout.deadline = deadline
    s.deadlines.set((Alarm.ROLLOUT, rollout.job), deadline)
    s.save(rollout)
