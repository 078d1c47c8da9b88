"""Keeps one run on every instance of a service, and on every agent of a system job."""

from kairos.core.placement import fit
from kairos.core.ports.calls import NoticeKind
from kairos.core.runs import admission, backoff, retries
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.spec import JobType
from kairos.model.run import Outcome, Phase, Run, Stop, Trigger

_WHOLE_JOB = "*"  # The instance of a system job's run that has no agent yet.


def converge(s: State, job: Job) -> None:
    """Looks at every instance. After that, each is looked at only when something happens to it."""
    count = fit.instances(job.spec) if job.enabled else 0
    service = job.spec.type is JobType.SERVICE
    for run in list(job.runs.values()):
        if not count or (int(run.instance) >= count if service else _mismatched(s, job, run)):
            admission.withdraw(s, run, Stop.UNWANTED, "The job no longer needs this instance.")
    if job.status.failing and not crash_looping(job):
        job.status.failing = False
        s.save(job.status)
    if count and not job.status.unsatisfiable:
        for instance in map(str, range(count)) if service else [_WHOLE_JOB]:
            _fill(s, job, instance)


def cover(s: State, job: Job, agent: Agent) -> None:
    """Brings a system job into line on one agent that is new, changed or eligible again."""
    run = job.runs.get(agent.id)
    if run and _mismatched(s, job, run):
        admission.withdraw(s, run, Stop.UNWANTED, "The agent no longer meets the constraints.")
    elif not run and job.enabled and s.fleet.takes(agent.id, job.spec.shape):
        _fill(s, job, agent.id, pin=agent.id)


def reconsider(s: State, job: Job) -> None:
    """Resumes an unsatisfiable job once it has somewhere to run, or we can no longer tell."""
    fleet = s.fleet
    if job.status.unsatisfiable and (fleet.trusted or fleet.closed) and not fit.judge(s, job.spec):
        job.status.unsatisfiable = ""
        s.save(job.status)
        converge(s, job)


def on_ended(s: State, job: Job, old: Run) -> None:
    status = job.status
    if old.outcome is Outcome.UNSATISFIABLE:
        if not status.unsatisfiable:
            status.unsatisfiable = old.message
            retries.count_error(s, job, old.message)
            s.tell(NoticeKind.UNSATISFIABLE, job, old.message, old.id)
        return
    # A kill that was not ours, such as one for ill health, backs off like any other failure.
    failed = old.outcome in retries.FAILURES or (old.outcome is Outcome.KILLED and not old.stop)
    if failed:
        retries.count_error(s, job, old.message)
        if old.attempt + 1 >= backoff.CRASH_LOOP and not status.failing:
            status.failing = True
            s.tell(NoticeKind.CRASH_LOOPING, job, old.message, old.id)
    if old.instance not in job.runs and _still_wanted(s, job, old):
        _replace(s, job, old, failed)
    elif not job.runs and job.spec.type is JobType.SYSTEM:
        converge(s, job)


def on_stable(s: State, job: Job, run: Run) -> None:
    run.attempt = 0
    s.set_deadline(run, 0)
    status = job.status
    status.errors_since_last_success = 0
    status.last_success = max(s.now, status.last_error + 1)
    s.save(status)
    if status.failing and not crash_looping(job):
        status.failing = False
        s.tell(NoticeKind.RECOVERED, job, "Its tasks are stable again.")


def crash_looping(job: Job) -> Run | None:
    """An instance that has failed again and again, and has not been stable since."""
    if not job.spec.type.kept_alive:
        return None
    newest_first = reversed(job.runs.values())  # The oldest become stable first.
    return next((run for run in newest_first if run.attempt >= backoff.CRASH_LOOP), None)


def _replace(s: State, job: Job, old: Run, failed: bool) -> None:
    # After a failed update an old instance comes back as it was, or the bad version would spread.
    retired = old.stop in (Stop.RESTART, Stop.RESCHEDULE, Stop.UNWANTED)
    keep_old = job.outdated(old) and job.update_stopped and not retired
    fresh = job.outdated(old) and not keep_old
    run = admission.successor(s, job, old, 0 if fresh else old.attempt + failed, due=s.now)
    if keep_old:
        run.version = old.version
    if job.spec.type is JobType.SYSTEM:
        run.pin = old.instance
    elif job.restarts_in_place(run.instance) and s.fleet.takes_back(old, job.spec.shape):
        run.pin = old.agent_id
    wait = 0
    if failed and not fresh:
        run.message, wait = old.message, backoff.delay(job.spec_of(run), old)
    elif old.outcome is Outcome.DROPPED:
        run.drops, wait = old.drops + 1, backoff.after_drop(old)
    admission.start(s, job, run, wait)


def _fill(s: State, job: Job, instance: str, pin: str = "") -> None:
    if instance not in job.runs:
        run = admission.make(s, job, Trigger.KEEP_ALIVE, s.now, instance)
        run.pin = pin
        admission.start(s, job, run)


def _still_wanted(s: State, job: Job, old: Run) -> bool:
    if not job.enabled:
        return False
    if job.spec.type is JobType.SYSTEM:
        return s.fleet.takes_back(old, job.spec.shape)
    return int(old.instance) < fit.instances(job.spec)


def _mismatched(s: State, job: Job, run: Run) -> bool:
    """A task on a barred agent is left alone, and so is one that only the new size rules out."""
    agent = s.fleet.agents.get(run.instance)
    if agent is None:
        return False
    if run.phase is Phase.QUEUED or run.phase is Phase.DELAYED:
        return not agent.could_hold(job.spec_of(run).shape)
    return not s.fleet.barred(agent) and not job.spec.shape.admits(agent.attributes)
