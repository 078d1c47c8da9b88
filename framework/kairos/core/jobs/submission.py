"""Creates, replaces and deletes jobs. A submission is checked whole before any of it is applied."""

from collections.abc import Sequence
from copy import copy
from enum import StrEnum
from typing import NamedTuple

from kairos.core.placement import fit, revives, spread
from kairos.core.ports.calls import NoticeKind
from kairos.core.runs import admission
from kairos.core.services import keepalive, rollouts
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.core.triggers import dependencies, schedules
from kairos.model.errors import Conflict, Invalid, NotNow
from kairos.model.jobs.spec import Counters, Spec, Submission
from kairos.model.records import Halt, JobStatus, RolloutPhase, Version
from kairos.model.run import PLACED, WAITING, Outcome, Phase, Stop, Trigger

KEPT_VERSIONS = 10
# A change to these leaves running tasks as they are.
_NOT_IN_A_TASK = (
    *("description", "owner", "owner_name", "disabled", "instances", "high_priority"),
    *("backoff", "update", "unreachable_grace", "schedule", "schedule_time_zone", "parents"),
)


class Change(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    DELETED = "deleted"


class Plan(NamedTuple):
    """What a submission does, or would do, to one job."""

    name: str
    change: Change
    before: Spec | None
    after: Spec | None
    next_slot: int | None = None
    misfit: fit.Misfit | None = None


class _Edit(NamedTuple):
    spec: Spec
    restarts: bool  # The schedule begins anew.
    halt: Halt


def submit(
    s: State,
    submissions: Sequence[Submission],
    *,
    afresh: bool = False,
    prune: bool = False,
    dry_run: bool = False,
) -> list[Plan]:
    """With `afresh`, as on Chronos's routes, an unchanged job that Kairos has halted runs again."""
    specs = _check(s, submissions)
    doomed = [name for name in s.jobs if name not in specs] if prune else []
    dependencies.check(s, specs, doomed)
    plans = [_plan(s, each, afresh, dry_run) for each in submissions]
    plans += [Plan(name, Change.DELETED, s.jobs[name].spec, None) for name in doomed]
    if doomed and not dry_run:
        delete(s, doomed)
    return plans


def set_disabled(s: State, name: str, disabled: bool) -> None:
    job = s.job(name)
    message = job.spec.message
    message.disabled = disabled
    halt = Halt.NONE if not disabled and job.status.halt is Halt.FAILURES else job.status.halt
    _replace(s, job, _Edit(Spec.of(message), False, halt))


def create(s: State, submission: Submission) -> Job:
    spec = submission.spec
    version = Version(spec.name, 1, s.now, spec.encoded)
    job = Job(spec, [version], JobStatus(spec.name, s.next_serial()))
    _set_counters(job.status, submission.counters)
    job.status.failing = job.status.last_error > job.status.last_success
    s.save(version)
    s.index_job(job)
    schedules.begin(s, job.spec, job.status)
    _activate(s, job)
    return job


def delete(s: State, names: Sequence[str]) -> None:
    doomed = {name: s.job(name) for name in names}
    for name, job in doomed.items():
        rollouts.finish(s, job, RolloutPhase.CANCELLED)
        for run in list(job.runs.values()):
            admission.withdraw(s, run, Stop.UNWANTED, "The job was deleted.")
        s.tell(NoticeKind.DELETED, job)
        for run in list(job.history):
            s.forget(job, run)
        for record in (job.status, job.rollout, *job.versions, *job.marks.values()):
            if record:
                s.erase(record)
        s.slots.cancel(name)
        s.unindex_job(job)
        s.running_parents.discard(name)
        del s.jobs[name]
        for child in s.children.get(name, {}).values():
            dependencies.unmark(s, child, name)
            if child.name not in doomed:
                detail = f"Its parent '{name}' was deleted. It waits until that job exists again."
                s.tell(NoticeKind.ORPHANED, child, detail)


def _check(s: State, submissions: Sequence[Submission]) -> dict[str, Spec]:
    specs: dict[str, Spec] = {}
    for each in submissions:
        name, job = each.spec.name, s.jobs.get(each.spec.name)
        if name in specs:
            origins = [other.origin for other in submissions if other.spec.name == name]
            where = f" ({' and '.join(origins[:2])})" if each.origin else ""
            raise Invalid(f"'{name}' is given twice{where}", "name")
        specs[name] = each.spec
        version = job.version if job else 0
        if each.if_version is not None and each.if_version != version:
            now = f"is at version {version}" if job else "does not exist"
            raise Conflict(f"Job '{name}' {now}; the edit was based on version {each.if_version}.")
        if job and job.spec.type is not each.spec.type and job.runs:
            raise NotNow(
                f"Job '{name}' cannot change its type while it has runs. "
                "Disable it and wait for them to end, or delete it."
            )
    return specs


def _plan(s: State, submission: Submission, afresh: bool, dry_run: bool) -> Plan:
    spec = submission.spec
    job = s.jobs.get(spec.name)
    before = job.spec if job else None
    if job is None:
        change, begins = Change.CREATED, True
        status = JobStatus(spec.name, 0) if dry_run else create(s, submission).status
    else:
        edit = _interpret(job, spec, afresh)
        spec, status = edit.spec, copy(job.status) if dry_run else job.status
        recounted = _set_counters(status, submission.counters)
        begins = edit.restarts or not job.enabled
        same = spec.encoded == job.spec.encoded and edit.halt is status.halt
        change = Change.UNCHANGED if same and not (edit.restarts or recounted) else Change.UPDATED
        if edit.restarts:
            status.fired = submission.counters.fired or 0
        if change is Change.UPDATED and not dry_run:
            _replace(s, job, edit)
    if dry_run and begins:
        schedules.begin(s, spec, status)
    if dry_run:
        status.used_up = schedules.used_up(spec.schedule, status)
    next_slot = None if spec.disabled or status.used_up else status.next_slot
    return Plan(spec.name, change, before, spec, next_slot, fit.judge(s, spec))


def _interpret(job: Job, spec: Spec, afresh: bool) -> _Edit:
    """Tells what the user changed from what merely echoes the job's own progress."""
    old, new, status = job.spec.message, spec.message, job.status
    same = (new.schedule, new.schedule_time_zone) == (old.schedule, old.schedule_time_zone)
    spent = status.used_up and status.fired > 0 and not job.runs
    restarts = not same or (afresh and spent and not new.disabled)
    if not same and spec.schedule and schedules.continues(job, new.schedule, spec.schedule):
        new.schedule, new.schedule_time_zone = old.schedule, old.schedule_time_zone
        restarts = False
    halt = status.halt
    if restarts:
        halt = Halt.NONE
    elif halt and new.disabled:
        new.disabled = old.disabled
    elif afresh or (halt is Halt.FAILURES and new != old):
        halt = Halt.NONE
    return _Edit(Spec.of(new), restarts, halt)


def _replace(s: State, job: Job, edit: _Edit) -> None:
    status, old, was_enabled = job.status, job.spec, job.enabled
    status.halt = edit.halt
    new_task = False
    if edit.spec.encoded != old.encoded:
        new_task = _task_of(edit.spec) != _task_of(old)
        _add_version(s, job, edit.spec, new_task)
    if edit.restarts or new_task:
        status.failing = False
    if edit.restarts or (job.enabled and not was_enabled):
        schedules.begin(s, job.spec, status)
    if new_task or not job.enabled:
        why = "A newer version took over." if job.enabled else "The job was disabled."
        rollouts.finish(s, job, RolloutPhase.CANCELLED, why)
    status.unsatisfiable = ""
    _refresh_runs(s, job, old, new_task)
    _activate(s, job)


def _add_version(s: State, job: Job, spec: Spec, new_task: bool) -> None:
    for parent in set(job.marks).difference(spec.parents if len(spec.parents) > 1 else ()):
        dependencies.unmark(s, job, parent)
    s.unindex_job(job)
    job.spec = spec
    s.index_job(job)
    job.versions.append(Version(job.name, job.version + 1, s.now, spec.encoded))
    s.save(job.versions[-1])
    if new_task:
        job.status.task_version = job.version
    in_use = {run.version for run in job.runs.values()}
    for version in job.versions[:-KEPT_VERSIONS]:
        if version.number not in in_use:
            job.versions.remove(version)
            s.erase(version)


def _refresh_runs(s: State, job: Job, old: Spec, new_task: bool) -> None:
    """Runs that have not launched take the new version. A new version also ends a back-off."""
    shape = job.spec.shape
    for run in list(job.runs.values()):
        if run.phase in PLACED:
            if (shape.job or run.spread) and (agent := s.fleet.agents.get(run.agent_id)):
                s.set_spread(job, run, spread.footprint(shape, agent.attributes))
        elif run.phase in WAITING and not job.enabled:
            s.end(run, Outcome.CANCELLED, "The job was disabled.")
            if run.trigger is Trigger.SCHEDULE and run.serial == run.origin:
                job.status.fired = max(0, job.status.fired - 1)  # That slot made no run.
        elif run.phase in WAITING:
            forgiven = new_task and job.spec.type.kept_alive
            if new_task:
                run.version, run.attempt = job.version, 0 if forgiven else run.attempt
                s.save(run)
            reshaped = (new_task or shape != old.shape) and run.phase is Phase.QUEUED
            if forgiven or reshaped:
                s.move(run, Phase.DELAYED)
            if forgiven or reshaped or run.phase is Phase.UNFIT:
                admission.admit(s, job, run)


def _activate(s: State, job: Job) -> None:
    schedules.prepare(s, job)
    if job.spec.type.kept_alive:
        keepalive.converge(s, job)
        rollouts.update(s, job)
    else:
        admission.release(s, job)
    if job.spec.type.on_every_agent and s.fleet.closed:
        revives.request(s, forced=s.settings.revive_for_new_jobs)  # To learn of the agents.


def _task_of(spec: Spec) -> bytes:
    message = spec.message
    for name in _NOT_IN_A_TASK:
        message.ClearField(name)
    return message.SerializeToString(deterministic=True)


def _set_counters(status: JobStatus, counters: Counters) -> bool:
    if counters.count(None) == len(counters):
        return False
    changed = False
    for name, value in zip(counters._fields, counters, strict=True):
        if value is not None and value != getattr(status, name):
            setattr(status, name, value)
            changed = True
    return changed
