"""Sums the tables up for people. Everything here is derived, so it cannot drift."""

from collections import Counter
from enum import StrEnum

from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.model.run import Outcome, Phase, Timer

from . import services


class Activity(StrEnum):
    """One word for a job. The first that applies, in this order."""

    CRASH_LOOPING = "crash-looping"
    DEGRADED = "degraded"  # Its latest version was not rolled out.
    UNHEALTHY = "unhealthy"
    RUNNING = "running"
    UNSATISFIABLE = "unsatisfiable"  # No agent could hold it, now or at its last try.
    QUEUED = "queued"
    RETRYING = "retrying"
    DISABLED = "disabled"
    FINISHED = "finished"  # Its schedule is used up.
    BLOCKED = "blocked"  # A parent has been deleted, or the job is set aside.
    IDLE = "idle"


class Verdict(StrEnum):
    """Chronos's word for how a job last ended."""

    FRESH = "fresh"
    SUCCESS = "success"
    FAILURE = "failure"


class Use(StrEnum):
    """Every registered agent is exactly one of these."""

    AVAILABLE = "available"  # It has no task of ours.
    OCCUPIED = "occupied"
    ASSIGNED = "assigned"  # It has been given tasks, and none has started yet.
    DISABLED = "disabled"  # It gets no new tasks, whatever it still runs.


# What most rows of a listing say. Python 3.11 is slow to look up an enum's member.
_IDLE, _SUCCESS, _FRESH = Activity.IDLE, Verdict.SUCCESS, Verdict.FRESH
_WAITS = {Timer.UNFIT_GRACE: Activity.UNSATISFIABLE, Timer.DELAY: Activity.RETRYING}


def activity(s: View, job: Job) -> Activity:
    if job.spec.name in s.jobs.aside:
        return Activity.BLOCKED
    if job.runs:
        if service := services.of(s, job):
            if job.status.failing and service.looping:
                return Activity.CRASH_LOOPING
            if service.desired.degraded and job.enabled:
                return Activity.DEGRADED
            if service.unhealthy:
                return Activity.UNHEALTHY
        if job.placed:
            return Activity.RUNNING
        words = {
            _WAITS.get(run.timer, Activity.QUEUED)
            for run in job.runs.values()
            if run.phase is not Phase.BLOCKED
        }
        return next((word for word in Activity if word in words), Activity.QUEUED)
    status = job.status
    if status.unsatisfiable:
        return Activity.UNSATISFIABLE
    if not job.enabled:
        return Activity.DISABLED
    if status.halt or (status.used_up and status.fired):  # An enabled job halts only if spent.
        return Activity.FINISHED
    if job.spec.parents and any(parent not in s.jobs for parent in job.spec.parents):
        return Activity.BLOCKED
    return _IDLE


def verdict(job: Job) -> Verdict:
    status = job.status
    if status.last_success > status.last_error:
        return _SUCCESS
    if status.last_error:
        return Verdict.FAILURE
    return _SUCCESS if status.success_count and _backfilled(job) else _FRESH


def last_run(job: Job) -> int:
    """When the verdict came about."""
    return max(job.status.last_success, job.status.last_error) or _backfilled(job)


def _backfilled(job: Job) -> int:
    """When a backfill last succeeded. Its results leave the job's own times alone."""
    for run in reversed(job.history) if job.status.success_count else ():
        if run.backfill and run.outcome is Outcome.SUCCEEDED:
            return run.ended
    return 0


def next_run(s: View, job: Job) -> int | None:
    return s.jobs.slots.times.get(job.name)


def use(s: View, agent: Agent) -> Use:
    tasks = s.runs.on_agent.get(agent.id)
    if s.agents.barred(agent):
        return Use.DISABLED
    if not tasks:
        return Use.AVAILABLE
    return Use.ASSIGNED if tasks.keys() <= s.runs.launching.keys() else Use.OCCUPIED


def census(s: View) -> Counter[Use]:
    return Counter(use(s, agent) for agent in s.agents.values())
