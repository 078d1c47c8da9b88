"""What a status update, or the lack of one, means for a run."""

from kairos.core.ports.calls import Acknowledge
from kairos.core.ports.events import Reason, TaskState, Update
from kairos.core.ports.output import Count
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.masking import scrub
from kairos.model.run import WAITING, Outcome, Phase, Run, Stop, Timer, Trigger
from kairos.model.time.durations import format_duration

from . import backoff, kills, reconciliation, task_ids
from .kills import Kills

_LIVE = frozenset({TaskState.STAGING, TaskState.STARTING, TaskState.RUNNING, TaskState.KILLING})
# The task may still be alive, unless the agent itself says this.
_SILENT = frozenset(
    {TaskState.UNREACHABLE, TaskState.UNKNOWN, TaskState.LOST, TaskState.GONE_BY_OPERATOR}
)
# How a task ends that we were not killing.
_OUTCOMES = {
    TaskState.FINISHED: Outcome.SUCCEEDED,
    TaskState.FAILED: Outcome.FAILED,
    TaskState.ERROR: Outcome.FAILED,
    TaskState.KILLED: Outcome.FAILED,
    TaskState.DROPPED: Outcome.DROPPED,
    TaskState.GONE: Outcome.LOST,
    **dict.fromkeys(_SILENT, Outcome.LOST),
}
_TIMED_OUT = "It timed out: it ran for longer than its maxCompletionTime."
# How a task that we were killing ends, however it dies.
_STOPPED = {
    Stop.USER: (Outcome.KILLED, "It was killed on request."),
    Stop.UNWANTED: (Outcome.KILLED, "The job no longer needs it."),
    Stop.OVERLAP: (Outcome.KILLED, "A newer run replaced it."),
    Stop.STUCK: (Outcome.FAILED, "It did not start in time, and was killed."),
    Stop.TIMEOUT: (Outcome.FAILED, _TIMED_OUT),
    Stop.DRAIN: (Outcome.INTERRUPTED, "Its agent was drained."),
    Stop.RESTART: (Outcome.INTERRUPTED, "It was restarted."),
    Stop.RESCHEDULE: (Outcome.INTERRUPTED, "It was replaced in a rollout."),
}
_MAX_MESSAGE = 2_000
# Mesos's own executors keep a time limit by themselves, and get this long to do so. A custom
# executor may not, and then we kill the task.
_EXECUTORS_TURN = 2_000


def acknowledge(s: State, update: Update) -> None:
    if update.uuid:
        last = update.state not in _LIVE
        s.out.calls.append(Acknowledge(update.task_id, update.agent_id, update.uuid, last))


def on_update(s: State, job: Job | None, run: Run, update: Update) -> None:
    if run.phase in WAITING:  # Only state restored from a backup can be behind a task.
        assume_launched(s, run, update.agent_id)
    reconciliation.heard(s, run.id)
    if update.state in _LIVE:
        return _on_live(s, job, run, update)
    if _may_be_alive(job, update):
        return _on_silent(s, job, run, update)
    kills.finish(s, run.id)
    run.peak_memory = update.peak_memory
    if run.reported:
        said = Outcome.FAILED if run.exit_code else Outcome.SUCCEEDED
        return s.runs.end(run, said, f"It reported status {run.exit_code}.")
    run.exit_code = None if run.stop is Stop.TIMEOUT else update.exit_code
    run.left_behind = update.reason is Reason.LEFT_BEHIND
    run.rejected = update.state is TaskState.ERROR
    run.reconciled = update.reason is Reason.RECONCILIATION
    return s.runs.end(run, *_ending(job, run, update), at=update.ended)


def on_unknown(s: State, update: Update) -> None:
    """A task whose run has ended, or of which we have no record."""
    if update.state not in _LIVE:
        kills.finish(s, update.task_id)
        _add_last_words(s, update)
    elif update.task_id not in s.of(Kills).pending:
        s.out.counts[Count.STRAYS] += 1
        kills.begin(s, update.task_id, update.agent_id)


def assume_launched(s: State, run: Run, agent_id: str) -> None:
    """For a task that turns out to exist, though we have no record of launching it."""
    job, agent = s.jobs[run.job], s.agents.get(agent_id)
    s.runs.move(run, Phase.QUEUED)
    run.agent_id, run.launched, run.size = agent_id, s.now, job.spec_of(run).shape.size
    if agent:
        run.hostname, run.agent_address = agent.hostname, agent.address
    s.runs.move(run, Phase.LAUNCHING, Timer.LAUNCH, s.now + s.settings.launch_timeout)


def on_unconfirmed_kill(s: State, run: Run) -> None:
    outcome, message = _STOPPED[run.stop]
    s.runs.end(run, outcome, f"{message} Mesos has not confirmed the kill, which is repeated.")


def on_unreachable_too_long(s: State, run: Run) -> None:
    if run.stop:
        return on_unconfirmed_kill(s, run)
    grace = format_duration(_grace(s, s.jobs.of(run)))
    return s.runs.end(run, Outcome.LOST, f"It was out of reach for {grace}: {run.message}")


def _on_live(s: State, job: Job | None, run: Run, update: Update) -> None:
    running = bool(run.started) or update.state is TaskState.RUNNING
    phase = Phase.RUNNING if running else Phase.LAUNCHING
    if update.healthy is not None and update.healthy != run.healthy:
        s.runs.edit(run).healthy = update.healthy
    if update.state is TaskState.KILLING and not run.killing:
        s.runs.edit(run).killing = s.now
    if phase is run.phase:
        return
    if run.stop and run.phase is Phase.UNREACHABLE:
        kills.begin(s, run.id, run.agent_id)
    run.container_id, run.message = update.container_id or run.container_id, ""
    if running and not run.started:
        run.started = s.now
        if run.trigger is Trigger.SCHEDULE and not run.attempt:
            s.out.start_delays.append(max(0, s.now - run.due))
    s.runs.move(run, phase, *_timer(s, job, run, phase))


def _timer(s: State, job: Job | None, run: Run, phase: Phase) -> tuple[Timer, int]:
    if run.stop or job is None:
        return Timer.KILL, kills.give_up_at(s, run)
    if phase is Phase.LAUNCHING:
        return Timer.LAUNCH, s.now + s.settings.launch_timeout
    if job.spec.type.kept_alive and (run.attempt or job.status.errors_since_last_success):
        return Timer.STABLE, s.now + backoff.stable_after(job.spec)
    if limit := job.spec_of(run).shape.time_limit:
        return Timer.TIME_LIMIT, run.started + limit + _EXECUTORS_TURN
    return Timer.NONE, 0


def _may_be_alive(job: Job | None, update: Update) -> bool:
    if update.state not in _SILENT or update.uuid or update.reason is Reason.AGENT_DRAINING:
        return False
    # A second copy of a service does little harm, and these two states rarely come back.
    written_off = update.state in (TaskState.LOST, TaskState.GONE_BY_OPERATOR)
    return not (written_off and job and job.spec.type.kept_alive)


def _on_silent(s: State, job: Job | None, run: Run, update: Update) -> None:
    if run.phase is not Phase.UNREACHABLE:
        run.message = _words(job, update)
        s.runs.move(run, Phase.UNREACHABLE, Timer.UNREACHABLE_GRACE, s.now + _grace(s, job))


def _grace(s: State, job: Job | None) -> int:
    own = job.spec.fields.unreachable_grace if job else None
    return s.settings.unreachable_grace if own is None else own


def _ending(job: Job | None, run: Run, update: Update) -> tuple[Outcome, str]:
    outcome, message = _OUTCOMES[update.state], _words(job, update)
    if outcome is Outcome.SUCCEEDED and not (job and job.spec.type.kept_alive):
        return Outcome.UNREPORTED if job and job.spec.fields.is_async else outcome, message
    if run.stop:
        return _STOPPED[run.stop]
    if outcome is Outcome.SUCCEEDED:
        return Outcome.FAILED, f"{message}, but it is meant to keep running."
    if run.rejected:
        return outcome, f"It could not be launched: {message}"
    if update.reason is Reason.TIME_LIMIT:
        return Outcome.FAILED, _TIMED_OUT
    if update.reason is Reason.AGENT_DRAINING and outcome is not Outcome.DROPPED:
        return Outcome.INTERRUPTED, message
    if update.state is TaskState.KILLED:
        if False in (update.healthy, run.healthy):
            return outcome, f"It failed its health check. {message}"
        return outcome, f"Something other than Kairos killed it. {message}"
    # The master holds a task until we acknowledge its end, and we store before we acknowledge.
    # So if it knows the agent but not the task, and we never saw it run, it never arrived.
    unknown_there = update.state is TaskState.GONE and update.reason is Reason.RECONCILIATION
    if unknown_there and not run.started:
        return Outcome.DROPPED, "The launch never reached the agent."
    return outcome, message


def _add_last_words(s: State, update: Update) -> None:
    """Reconciliation gives a task's end without its message. The agent's own update has it."""
    run = task_ids.lookup(s, update.task_id) if update.uuid else None
    if run and run.reconciled and not (run.stop or run.reported):
        outcome, message = _ending(s.jobs.of(run), run, update)
        if outcome is run.outcome:
            s.history.edit(run).reconciled = False
            run.message, run.exit_code = message, update.exit_code
            run.peak_memory = update.peak_memory


def _words(job: Job | None, update: Update) -> str:
    """What Mesos says of a failure may quote the job: a URI, or a whole `docker run` line."""
    words = update.message
    if update.state is not TaskState.FINISHED:
        words = scrub(words, job.spec if job else None)
    return words[:_MAX_MESSAGE] or update.state.value
