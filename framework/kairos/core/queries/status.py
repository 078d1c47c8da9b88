"""Sums the tables up for people. Everything here is derived, so it cannot drift."""

from collections import Counter
from enum import StrEnum

from kairos.core.services import keepalive
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.records import Halt
from kairos.model.run import Phase


class Activity(StrEnum):
    """One word for a job. The first that applies, in this order."""

    CRASH_LOOPING = "crash-looping"
    RUNNING = "running"
    UNSATISFIABLE = "unsatisfiable"  # No agent could hold it, now or at its last try.
    QUEUED = "queued"
    RETRYING = "retrying"
    DISABLED = "disabled"
    FINISHED = "finished"  # Its schedule is used up.
    BLOCKED = "blocked"  # A parent has been deleted.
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


_WAITS = {
    Phase.UNFIT: Activity.UNSATISFIABLE,
    Phase.QUEUED: Activity.QUEUED,
    Phase.DELAYED: Activity.RETRYING,
}


def activity(s: State, job: Job) -> Activity:
    if job.runs:
        if job.status.failing and keepalive.crash_looping(job):
            return Activity.CRASH_LOOPING
        if job.placed:
            return Activity.RUNNING
        # An unfit run with no deadline only waits for an agent.
        phases = {
            run.phase if run.deadline else Phase.QUEUED
            for run in job.runs.values()
            if run.phase in _WAITS
        }
        return next((word for phase, word in _WAITS.items() if phase in phases), Activity.QUEUED)
    status = job.status
    if status.unsatisfiable:
        return Activity.UNSATISFIABLE
    if not job.enabled:
        return Activity.DISABLED
    if status.halt is Halt.SPENT or (status.used_up and status.fired):
        return Activity.FINISHED
    if job.spec.parents and any(parent not in s.jobs for parent in job.spec.parents):
        return Activity.BLOCKED
    return Activity.IDLE


def verdict(job: Job) -> Verdict:
    status = job.status
    if status.last_success > status.last_error:
        return Verdict.SUCCESS
    return Verdict.FAILURE if status.last_error else Verdict.FRESH


def next_run(s: State, job: Job) -> int | None:
    return s.slots.times.get(job.name)


def use(s: State, agent: Agent) -> Use:
    tasks = s.on_agent.get(agent.id)
    if s.fleet.barred(agent):
        return Use.DISABLED
    if not tasks:
        return Use.AVAILABLE
    return Use.ASSIGNED if tasks.keys() <= s.launching.keys() else Use.OCCUPIED


def census(s: State) -> Counter[Use]:
    return Counter(use(s, agent) for agent in s.fleet.agents.values())
