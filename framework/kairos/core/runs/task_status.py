"""What a status update, or the lack of one, means for a run."""

import re

from kairos.core.jobs import takeover
from kairos.core.ports.calls import Acknowledge
from kairos.core.ports.events import TaskState, Update
from kairos.core.ports.output import Count
from kairos.core.services import keepalive, rollouts
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.core.triggers import dependencies
from kairos.model.run import WAITING, Outcome, Phase, Run, Stop, Trigger
from kairos.model.time.durations import duration_or, format_duration

from . import backoff, kills, retries

_LIVE = frozenset({TaskState.STAGING, TaskState.STARTING, TaskState.RUNNING, TaskState.KILLING})
# The task may still be alive, unless the agent itself says this.
_SILENT = frozenset(
    {TaskState.UNREACHABLE, TaskState.UNKNOWN, TaskState.LOST, TaskState.GONE_BY_OPERATOR}
)
_OUTCOMES = {
    TaskState.FINISHED: Outcome.SUCCEEDED,
    TaskState.FAILED: Outcome.FAILED,
    TaskState.ERROR: Outcome.FAILED,
    TaskState.KILLED: Outcome.KILLED,
    TaskState.DROPPED: Outcome.DROPPED,
    TaskState.GONE: Outcome.LOST,
    **dict.fromkeys(_SILENT, Outcome.LOST),
}
# How a task that we were killing ends, however it dies.
_STOPPED = {
    Stop.USER: (Outcome.KILLED, "It was killed on request."),
    Stop.UNWANTED: (Outcome.KILLED, "The job no longer needs it."),
    Stop.OVERLAP: (Outcome.KILLED, "A newer run replaced it."),
    Stop.STUCK: (Outcome.FAILED, "It did not start in time, and was killed."),
    Stop.DRAIN: (Outcome.INTERRUPTED, "Its agent was drained."),
    Stop.RESTART: (Outcome.INTERRUPTED, "It was restarted."),
    Stop.RESCHEDULE: (Outcome.INTERRUPTED, "It was replaced in a rollout."),
}
_RECONCILED = "REASON_RECONCILIATION"
_DRAINING = "REASON_AGENT_DRAINING"
_EXIT_STATUS = re.compile(r"exited with status (\d{1,3})\b")
_MAX_MESSAGE = 2_000
_ASK_AGAIN = 1_000


def on_update(s: State, update: Update) -> None:
    if update.uuid:
        last = update.state not in _LIVE
        s.out.calls.append(Acknowledge(update.task_id, update.agent_id, update.uuid, last))
    run = s.runs.get(update.task_id) or takeover.adopt(s, update)
    if run is None:
        return _on_unknown(s, update)
    if run.phase in WAITING:  # Only state restored from a backup can be behind a task.
        s.assume_launched(run, update.agent_id)
    s.unheard.pop(run.id, None)
    job = s.job_of(run)
    if update.state in _LIVE:
        return _on_live(s, job, run, update)
    if _may_be_alive(job, update):
        return _on_silent(s, job, run, update)
    kills.finish(s, run.id)
    if run.reported:
        said = Outcome.FAILED if run.exit_code else Outcome.SUCCEEDED
        return s.end(run, said, f"It reported status {run.exit_code}.")
    run.exit_code = _exit_code(update)
    return s.end(run, *_ending(job, run, update))


def on_deadline(s: State, run: Run) -> None:
    """For a run that has been launched."""
    job = s.job_of(run)
    if not s.subscribed or run.id in s.unheard:
        # Our picture is stale. The task may have started, ended or come back long ago.
        s.postpone(run, s.now + _ASK_AGAIN)
    elif run.stop:
        outcome, message = _STOPPED[run.stop]
        s.end(run, outcome, f"{message} Mesos has not confirmed the kill, which is repeated.")
    elif run.phase is Phase.UNREACHABLE:
        grace = format_duration(_grace(s, job))
        s.end(run, Outcome.LOST, f"It was out of reach for {grace}: {run.message}")
    elif run.phase is Phase.LAUNCHING:
        kills.stop(s, run, Stop.STUCK)
    elif job:
        keepalive.on_stable(s, job, run)


def _on_live(s: State, job: Job | None, run: Run, update: Update) -> None:
    running = bool(run.started) or update.state is TaskState.RUNNING
    phase = Phase.RUNNING if running else Phase.LAUNCHING
    if update.healthy is not None and update.healthy != run.healthy:
        run.healthy = update.healthy
        s.save(run)
    moved = phase is not run.phase
    if moved:
        if run.stop and run.phase is Phase.UNREACHABLE:
            kills.begin(s, run.id, run.agent_id)
        run.container_id, run.message = update.container_id or run.container_id, ""
        s.move(run, phase, _deadline(s, job, run, phase))
        if running and not run.started:
            run.started = s.now
            if run.trigger is Trigger.SCHEDULE and not run.attempt:
                s.out.start_delays.append(max(0, s.now - run.due))
            if job and job.marks and not run.attempt:
                dependencies.on_started(s, job)
    if job and job.progress:
        rollouts.check(s, job, run.instance)
    elif job and moved and job.spec.type.kept_alive and job.outdated(run):
        rollouts.update(s, job)


def _deadline(s: State, job: Job | None, run: Run, phase: Phase) -> int:
    if run.stop:
        return kills.deadline(s, run)
    if phase is Phase.LAUNCHING:
        return s.now + s.settings.launch_timeout
    if job and job.spec.type.kept_alive and (run.attempt or job.status.errors_since_last_success):
        return s.now + backoff.stable_after(job.spec)
    return 0


def _may_be_alive(job: Job | None, update: Update) -> bool:
    if update.state not in _SILENT or update.uuid or update.reason == _DRAINING:
        return False
    # A second copy of a service does little harm, and these two states rarely come back.
    written_off = update.state in (TaskState.LOST, TaskState.GONE_BY_OPERATOR)
    return not (written_off and job and job.spec.type.kept_alive)


def _on_silent(s: State, job: Job | None, run: Run, update: Update) -> None:
    if run.phase is not Phase.UNREACHABLE:
        run.message = update.message[:_MAX_MESSAGE] or update.state
        s.move(run, Phase.UNREACHABLE, s.now + _grace(s, job))
        if job:
            rollouts.check(s, job, run.instance)


def _grace(s: State, job: Job | None) -> int:
    own = job.spec.message.unreachable_grace if job else ""
    return duration_or(own, s.settings.unreachable_grace)


def _ending(job: Job | None, run: Run, update: Update) -> tuple[Outcome, str]:
    outcome, message = _OUTCOMES[update.state], update.message[:_MAX_MESSAGE] or update.state.value
    kept_alive = job is not None and job.spec.type.kept_alive
    if outcome is Outcome.SUCCEEDED and not kept_alive:
        waits = job is not None and job.spec.message.is_async
        return Outcome.UNREPORTED if waits else outcome, message
    if run.stop:
        return _STOPPED[run.stop]
    if outcome is Outcome.SUCCEEDED:
        return Outcome.FAILED, f"{message}, but it is meant to keep running."
    if update.state is TaskState.ERROR:
        return outcome, retries.REJECTED + message
    if update.reason == _DRAINING and outcome is not Outcome.DROPPED:
        return Outcome.INTERRUPTED, message
    if outcome is Outcome.KILLED and False in (update.healthy, run.healthy):
        return Outcome.FAILED, f"It failed its health check. {message}"
    # The master holds a task until we acknowledge its end, and we store before we acknowledge.
    # So if it knows the agent but not the task, and we never saw it run, it never arrived.
    if update.state is TaskState.GONE and update.reason == _RECONCILED and not run.started:
        return Outcome.DROPPED, "The launch never reached the agent."
    return outcome, message


def _exit_code(update: Update) -> int | None:
    if update.state is TaskState.FINISHED:
        return 0
    found = _EXIT_STATUS.search(update.message)
    return int(found[1]) if found else None


def _on_unknown(s: State, update: Update) -> None:
    """A task whose run has ended, or of which we have no record."""
    if takeover.spares(s, update):
        return
    if update.state not in _LIVE:
        kills.finish(s, update.task_id)
        _add_last_words(s, update)
    elif update.task_id not in s.kills:
        s.out.counts[Count.STRAYS] += 1
        kills.begin(s, update.task_id, update.agent_id)


def _add_last_words(s: State, update: Update) -> None:
    """Reconciliation gives a task's end without its message. The agent's own update has it."""
    job = s.jobs.get(takeover.job_name(update.task_id))
    run = job.find(update.task_id) if job and update.uuid else None
    if run and run.message.startswith("Reconciliation") and run.outcome is _OUTCOMES[update.state]:
        run.message, run.exit_code = update.message[:_MAX_MESSAGE], _exit_code(update)
        s.save(run)
