"""Keeps one run on every instance of a service, and on every agent of a system job."""

from kairos.core.placement import filters, fit
from kairos.core.placement.homes import Homes
from kairos.core.ports.notices import NoticeKind
from kairos.core.runs import admission, backoff, retries
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.spec import JobType
from kairos.model.run import Outcome, Phase, Run, Stop, Timer, Trigger

from . import rollouts
from .instances import run_of

_WHOLE_JOB = "*"  # The instance of a system job's run that has no agent yet.


def converge(s: State, job: Job) -> None:
    """Looks at every instance. After that, each is looked at only when something happens to it."""
    count = job.instances if job.enabled else 0
    service = job.spec.type is JobType.SERVICE
    for run in list(job.runs.values()):
        if not count or (int(run.instance) >= count if service else _mismatched(s, job, run)):
            admission.withdraw(s, run, Stop.UNWANTED, "The job no longer needs this instance.")
    if job.status.failing and not crash_looping(job):
        s.jobs.edit(job).failing = False
    if count and not job.status.unsatisfiable:
        for instance in map(str, range(count)) if service else [_WHOLE_JOB]:
            _fill(s, job, instance)


def cover(s: State, job: Job, agent: Agent) -> None:
    """Brings a system job into line on one agent that is new, changed or eligible again."""
    run = run_of(s, job, agent.id)
    if run and _mismatched(s, job, run):
        admission.withdraw(s, run, Stop.UNWANTED, "The agent no longer meets the constraints.")
    elif not run and job.enabled and s.of(Homes).takes(agent.id, job.spec.shape):
        _fill(s, job, agent.id, pin=agent.id)


def reconsider(s: State, job: Job) -> None:
    """Resumes an unsatisfiable job once it has somewhere to run, or we can no longer tell."""
    if (
        job.status.unsatisfiable
        and (s.agents.trusted or s.agents.closed)
        and not fit.judge(s, job.spec, job.instances)
    ):
        s.jobs.edit(job).unsatisfiable = ""
        converge(s, job)


def on_ended(s: State, job: Job, old: Run) -> None:
    status = job.status
    if old.outcome is Outcome.UNSATISFIABLE:
        if not status.unsatisfiable:
            s.jobs.edit(job).unsatisfiable = old.message
            s.jobs.count_error(job, old.message)
            s.tell(NoticeKind.UNSATISFIABLE, job, old.message, old.id)
        return
    failed = old.outcome in retries.FAILURES
    if failed:
        s.jobs.count_error(job, old.message)
        if old.attempt + 1 >= backoff.CRASH_LOOP and not status.failing:
            s.jobs.edit(job).failing = True
            s.tell(NoticeKind.CRASH_LOOPING, job, old.message, old.id)
    if not run_of(s, job, old.instance) and _still_wanted(s, job, old):
        _replace(s, job, old, failed)
    elif not job.runs and job.spec.type is JobType.SYSTEM:
        converge(s, job)


def on_stable(s: State, job: Job, run: Run) -> None:
    s.runs.edit(run).attempt = 0
    s.runs.set_timer(run, Timer.NONE)
    status = s.jobs.clear_errors(job)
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
    keep_old = job.outdated(old) and rollouts.update_stopped(s, job) and not retired
    fresh = job.outdated(old) and not keep_old
    run = admission.successor(s, job, old, 0 if fresh else old.attempt + failed, due=s.now)
    if keep_old:
        run.version = old.version
    retries.replace(s, job, old, run)


def _fill(s: State, job: Job, instance: str, pin: str = "") -> None:
    if not run_of(s, job, instance):
        run = admission.make(s, job, Trigger.KEEP_ALIVE, s.now, instance)
        run.pin = pin
        admission.start(s, job, run)


def _still_wanted(s: State, job: Job, old: Run) -> bool:
    if not job.enabled:
        return False
    if job.spec.type is JobType.SYSTEM:
        return s.of(Homes).takes_back(old, job.spec.shape)
    return int(old.instance) < job.instances


def _mismatched(s: State, job: Job, run: Run) -> bool:
    """A task on a barred agent is left alone, and so is one that only the new size rules out."""
    agent = s.agents.get(run.instance)
    if agent is None:
        return False
    if run.phase is Phase.QUEUED or run.phase is Phase.DELAYED:
        return not filters.could_hold(agent, job.spec_of(run).shape)
    return not s.agents.barred(agent) and not job.spec.shape.admits(agent.attributes)
