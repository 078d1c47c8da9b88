"""Replaces a job's tasks in batches: for a new version, or because an operator asked."""

from collections import deque
from typing import NamedTuple

from kairos.core.placement import filters
from kairos.core.placement.homes import Homes
from kairos.core.placement.revives import Revives
from kairos.core.ports.notices import NoticeKind
from kairos.core.runs import admission, kills, reconciliation, retries
from kairos.core.state.job_table import Job
from kairos.core.state.parts import Table
from kairos.core.state.tables import State, View
from kairos.core.state.timers import Alarm
from kairos.model.errors import NotNow
from kairos.model.jobs.batches import batch_size
from kairos.model.jobs.spec import JobType
from kairos.model.run import PLACED, WAITING, Outcome, Phase, Run, Stop
from kairos.model.time.durations import format_duration

from .instances import run_of
from .rollout_record import Rollout, RolloutKind, RolloutPhase

DEFAULT_TIMEOUT = 300_000
MAX_NOTES = 50


class Progress(NamedTuple):
    """The working state of a rollout. It is rebuilt from the runs after a restart."""

    todo: deque[Run]
    pending: dict[str, None]  # Instances of this batch whose replacement is not yet up.


class Rollouts(Table[Rollout]):
    stores = (Rollout,)

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.progress: dict[str, Progress] = {}  # Of those that run.

    def forget(self, job: Job) -> None:
        finish(self._s, job, RolloutPhase.CANCELLED)
        self.drop(job.name)

    def shift(self, by: int) -> None:
        for name in self.progress:
            self.edit(self.rows[name]).deadline += by


def on_start(s: State) -> None:
    """The time that Kairos was away does not count against a batch."""
    for rollout in list(s.of(Rollouts).rows.values()):
        if rollout.phase is RolloutPhase.RUNNING and rollout.job not in s.jobs.aside:
            job = s.jobs[rollout.job]
            _track(s, rollout, Progress(_targets(job, rollout), dict.fromkeys(rollout.batch)))
            _set_deadline(
                s, rollout, s.now + rollout.timeout if rollout.batch else rollout.deadline
            )
            for instance in rollout.batch:
                check(s, job, instance)


def latest(s: View, job: Job) -> Rollout | None:
    return s.of(Rollouts).rows.get(job.name)


def update_stopped(s: View, job: Job) -> bool:
    """Whether the present version was found bad, or an operator called its rollout off."""
    rollout = latest(s, job)
    return (
        rollout is not None
        and rollout.version >= job.status.task_version
        and rollout.phase in (RolloutPhase.FAILED, RolloutPhase.CANCELLED)
    )


def on_status(s: State, job: Job, run: Run, moved: bool) -> None:
    if _progress(s, job):
        check(s, job, run.instance)
    elif moved and job.spec.type.kept_alive and job.outdated(run):
        update(s, job)


def restart(
    s: State,
    name: str,
    *,
    reschedule: bool = False,
    size: str = "1",
    wait: int = 0,
    timeout: int = DEFAULT_TIMEOUT,
) -> Rollout:
    job = s.jobs.named(name)
    if reschedule and job.spec.type is JobType.SYSBATCH:
        raise NotNow("A sysbatch job cannot be rescheduled: each task belongs to its agent.")
    if _progress(s, job):
        raise NotNow(f"Job '{name}' already has a rollout under way. Wait for it, or cancel it.")
    if not job.enabled:
        raise NotNow(f"Job '{name}' is disabled, so its tasks would not come back.")
    kind = RolloutKind.RESCHEDULE if reschedule else RolloutKind.RESTART
    return _begin(s, job, kind, size, wait, 0, timeout)


def update(s: State, job: Job) -> None:
    """Begins an update if an outdated task can be replaced and the version is not known bad."""
    if _progress(s, job) or update_stopped(s, job) or not job.enabled:
        return
    outdated = [run for run in job.runs.values() if job.outdated(run) and _replaceable(run)]
    last = latest(s, job)
    shown = last is not None and last.version >= job.status.task_version
    if any(not (shown and _obstacle(s, job, RolloutKind.UPDATE, run)) for run in outdated):
        policy = job.spec.fields.update
        _begin(
            s,
            job,
            RolloutKind.UPDATE,
            policy.batch_size,
            policy.batch_wait,
            policy.min_healthy,
            policy.timeout,
        )


def cancel(s: State, name: str) -> Rollout:
    job = s.jobs.named(name)
    rollout = latest(s, job)
    if not (rollout and _progress(s, job)):
        raise NotNow(f"Job '{name}' has no rollout under way.")
    finish(s, job, RolloutPhase.CANCELLED, "An operator cancelled it.")
    return rollout


def finish(s: State, job: Job, phase: RolloutPhase, message: str = "") -> None:
    rollout, progress = latest(s, job), _progress(s, job)
    if not (rollout and progress):
        return
    batch = rollout.batch
    s.of(Rollouts).edit(rollout).replaced = replaced(s, rollout)
    rollout.phase, rollout.message, rollout.ended = phase, message, s.now
    # What is not back yet stays on record, for the next update to begin with.
    rollout.batch, rollout.deadline = tuple(progress.pending), 0
    del s.of(Rollouts).progress[job.name]
    s.of(Revives).expecting.discard(job.name)
    _on_deadline.cancel(s, job.name)
    if phase is RolloutPhase.FAILED:
        s.tell(NoticeKind.ROLLOUT_FAILED, job, message)
    # An instance must not stay down for want of room on the agent it came from.
    for run in [run_of(s, job, instance) for instance in batch]:
        if run is None or job.spec.type.on_every_agent:
            continue
        if run.stop is Stop.RESTART:
            s.runs.edit(run).stop = Stop.RESCHEDULE
        elif run.pin and run.phase in WAITING:
            admission.unpin(s, job, run)


def replaced(s: View, rollout: Rollout) -> int:
    """How many tasks it has replaced, this batch's included."""
    table = s.of(Rollouts)
    progress = table.progress.get(rollout.job) if table.rows.get(rollout.job) is rollout else None
    return rollout.replaced + (len(rollout.batch) - len(progress.pending) if progress else 0)


def on_ended(s: State, job: Job, run: Run) -> None:
    """Comes before the run is replaced, since a failed update changes what replaces it."""
    rollout, progress = latest(s, job), _progress(s, job)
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
    rollout, progress = latest(s, job), _progress(s, job)
    if not (rollout and progress and instance in progress.pending):
        return None
    run = run_of(s, job, instance)
    if run:
        checked = job.spec.fields.health_check
        if run.phase is not Phase.RUNNING or run.stop or (checked and not run.healthy):
            return _on_steady.cancel(s, run.id)
        if rollout.min_healthy and not steady:
            return _on_steady.set(
                s, _on_steady.due(s, run.id) or s.now + rollout.min_healthy, run.id
            )
    elif job.spec.type is JobType.SYSTEM:
        agent = s.agents.get(instance)
        _skip(rollout, agent.hostname if agent else instance, "the agent dropped out meanwhile")
        place = rollout.batch.index(instance)
        s.of(Rollouts).edit(rollout).batch = rollout.batch[:place] + rollout.batch[place + 1 :]
    del progress.pending[instance]
    if not progress.pending:
        rollout.replaced += len(rollout.batch)
        rollout.batch = ()
        if rollout.batch_wait and progress.todo:
            return _set_deadline(s, rollout, s.now + rollout.batch_wait)
        _next_batch(s, job, rollout, progress)
    return None


@Alarm
def _on_steady(s: State, run_id: str) -> None:
    run = s.runs.get(run_id)
    if run and (job := s.jobs.of(run)):
        check(s, job, run.instance, steady=reconciliation.is_current(s, run))


@Alarm
def _on_deadline(s: State, name: str) -> None:
    job, s.subject = s.jobs[name], name
    rollout, progress = latest(s, job), _progress(s, job)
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
    unproven = last.batch if (last := latest(s, job)) and kind is RolloutKind.UPDATE else ()
    for run in filter(None, [run_of(s, job, instance) for instance in unproven]):
        if not _replaceable(run):
            progress.pending[run.instance] = None
            rollout.total += 1
        elif job.outdated(run) and not _obstacle(s, job, kind, run):
            _take(s, job, rollout, progress, run)
    _track(s, s.of(Rollouts).put(rollout), progress)
    _next_batch(s, job, rollout, progress)
    return rollout


def _progress(s: View, job: Job) -> Progress | None:
    return s.of(Rollouts).progress.get(job.name)


def _track(s: State, rollout: Rollout, progress: Progress) -> None:
    s.of(Rollouts).progress[rollout.job] = progress
    s.of(Revives).expecting.add(rollout.job)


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
    shape = job.spec.shape
    if kind is RolloutKind.RESTART or job.spec.type.on_every_agent:
        agent = s.agents.get(run.agent_id)
        if agent is None:
            return "the agent is ineligible" if run.hostname in s.agents.cordons else ""
        return filters.obstacle(s, agent, shape)
    if s.agents.trusted and not s.of(Homes).has_home(shape):
        return "no eligible agent could take its replacement"
    return ""


def _set_deadline(s: State, rollout: Rollout, deadline: int) -> None:
    s.of(Rollouts).edit(rollout).deadline = deadline
    _on_deadline.set(s, deadline, rollout.job)
