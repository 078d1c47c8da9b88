"""Works out what a submission means for each job. It is checked whole before any is applied."""

from collections.abc import Sequence
from copy import copy
from enum import StrEnum

from msgspec import Struct

from kairos.core.placement import fit
from kairos.core.runs import pools
from kairos.core.services import reconciler
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State, View
from kairos.core.triggers import schedules
from kairos.model.errors import Conflict, Invalid, NotNow
from kairos.model.job_status import Halt, JobStatus
from kairos.model.jobs.refusals import InvalidJobs
from kairos.model.jobs.spec import NO_COUNTERS, Counters, JobType, Spec, Submission
from kairos.model.time.schedule import Schedule

from . import graph, limits, versions

ELSEWHERE = "use `kairos job submit` or the native API"  # For what Chronos's routes cannot do.


class Change(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    DELETED = "deleted"


class Plan(Struct, frozen=True, gc=False):
    """What a submission does, or would do, to one job."""

    name: str
    change: Change
    before: Spec | None
    after: Spec | None
    next_slot: int | None = None
    warnings: tuple[str, ...] = ()
    version: int = 0  # Once it has been applied.


def submit(
    s: State,
    submissions: Sequence[Submission],
    *,
    as_chronos: bool,
    doomed: Sequence[str],
    dry_run: bool,
    admin: bool,
    reverted: bool,
) -> list[Plan]:
    """Chronos's routes treat a post as an order, and the native API treats a file as a wish.

    So with `as_chronos` a halted job runs again, `disabled` and the counters are set as given, and
    a new schedule may start at once. The `doomed` jobs are deleted in the same step.
    """
    specs = _check(s, submissions, as_chronos)
    limits.check(s, specs.values())
    graph.check(s, specs, doomed)
    plans = [_plan(s, each, as_chronos, dry_run, admin, reverted) for each in submissions]
    if doomed:
        plans += [Plan(name, Change.DELETED, s.jobs[name].spec, None) for name in doomed]
        if not dry_run:
            versions.delete(s, doomed)
    return plans


def require_current(s: View, name: str, version: int | None, incarnation: int | None) -> None:
    """Refuses an edit that was based on something else than is stored. Version 0 is no job."""
    job = s.jobs.get(name)
    if incarnation is not None and (job is None or job.status.born != incarnation):
        again = ", and another of that name was created," if job else ""
        raise Conflict(f"Job '{name}' was deleted{again} since the edit began.")
    if version is not None and version != (job.version if job else 0):
        now = f"is at version {job.version}" if job else "does not exist"
        raise Conflict(f"Job '{name}' {now}; the edit was based on version {version}.")


def with_its_start(job: Job) -> str:
    """The job's schedule, with an empty start filled in."""
    schedule, anchor = job.spec.schedule, job.status.anchor
    if schedule and schedule.anchored:
        return schedule.cursor(anchor, schedule.repeats, anchor)
    return job.spec.when


def _check(s: View, submissions: Sequence[Submission], as_chronos: bool) -> dict[str, Spec]:
    specs: dict[str, Spec] = {}
    for each in submissions:
        name, job = each.spec.name, s.jobs.get(each.spec.name)
        if name in specs:
            origins = [other.origin for other in submissions if other.spec.name == name]
            where = f" ({' and '.join(origins[:2])})" if each.origin else ""
            raise Invalid(f"'{name}' is given twice{where}", "name")
        specs[name] = each.spec
        # A client must not overwrite a job that its listing never showed.
        if job and as_chronos and job.spec.type not in (JobType.BATCH, each.spec.type):
            raise Invalid(f"'{name}' is a {job.spec.type} job; to replace it, {ELSEWHERE}", "name")
        pools.require_known(s, each.spec)
        require_current(s, name, each.if_version, each.if_incarnation)
        if job and job.spec.type is not each.spec.type and job.runs:
            raise NotNow(
                f"Job '{name}' cannot change its type while it has runs. "
                "Disable it and wait for them to end, or delete it."
            )
        if job and each.implicit_schedule and job.spec.when != each.spec.when:
            raise InvalidJobs(
                f"'{name}' would lose its trigger, and so run at once. Give it a schedule or "
                f"parents: R0 runs it only on request, and {each.spec.when} once, now",
                "schedule",
                name,
            )
    return specs


def _plan(
    s: State, submission: Submission, as_chronos: bool, dry_run: bool, admin: bool, reverted: bool
) -> Plan:
    spec = submission.spec
    job = s.jobs.get(spec.name)
    if job is None:
        change, before, retry = Change.CREATED, None, False
        if dry_run:
            status = JobStatus(spec.name, 0)
            versions.begin(s, submission, status, reverted)
        else:
            status = versions.create(s, submission, reverted).status
    elif not admin and job.spec.type.on_every_agent:
        # `ownership` has refused any edit, but the same job again could enable it or run it anew.
        change, before, retry, status = Change.UNCHANGED, job.spec, False, copy(job.status)
    else:
        before = job.spec
        spec, status = _edited(s, job, submission, as_chronos)
        same = spec.encoded == before.encoded and status == job.status
        # Not on any edit: a change of `instances` must not risk the tasks that still work.
        retry = spec.type.kept_alive and job.enabled and bool(reconciler.degraded(s, job))
        retry = retry and (same or spec.fields.update != before.fields.update)
        change = Change.UNCHANGED if same and not retry else Change.UPDATED
        if not dry_run and (change is Change.UPDATED or job.name in s.jobs.aside):
            versions.replace(s, job, spec, status, retry)
    if dry_run:
        status.used_up = schedules.used_up(spec.schedule, status)
    after = Job(spec, [], status) if dry_run else s.jobs[spec.name]
    next_slot = status.next_slot if after.enabled and not status.used_up else None
    version = 0 if dry_run else after.version
    warnings = _warn(s, after)
    if retry and before and spec.task == before.task:
        warnings += ("Its last rollout did not succeed, so this tries it again.",)
    return Plan(spec.name, change, before, spec, next_slot, warnings, version)


def _edited(s: View, job: Job, submission: Submission, as_chronos: bool) -> tuple[Spec, JobStatus]:
    """The job as it would be. What merely echoes its own progress is not taken for a change."""
    old, new, status = job.spec.message, submission.spec.message, copy(job.status)
    schedule = submission.spec.schedule
    same = (new.schedule, new.schedule_time_zone) == (old.schedule, old.schedule_time_zone)
    spent = status.used_up and status.fired > 0 and not job.runs
    rescheduled = not same or (as_chronos and spent and not new.disabled)
    if not same and schedule and _is_its_own(job, submission.spec, schedule):
        new.schedule, new.schedule_time_zone = old.schedule, old.schedule_time_zone
        rescheduled = False

    echo = new.disabled and (status.halt and not rescheduled)
    exported = submission.counters.success_count is not None  # And so shows any override.
    if echo or ((as_chronos or exported) and new.disabled == job.disabled):
        new.disabled = old.disabled
    elif as_chronos or new.disabled != old.disabled:
        status.disabled = None
    if rescheduled or (not echo and (as_chronos or (status.halt is Halt.FAILURES and new != old))):
        status.halt = Halt.NONE
    scaled = exported and status.instances is not None
    if scaled and submission.spec.fields.instances == job.instances:  # An echo of `job scale`.
        new.ClearField("instances")
        if old.HasField("instances"):
            new.instances = old.instances
    spec = submission.spec.edited(new)
    if status.instances is not None and spec.fields.instances != job.spec.fields.instances:
        status.instances = None

    counters = submission.counters
    if counters != NO_COUNTERS and (as_chronos or not _older(counters, status)):
        versions.set_counters(status, counters)
    if rescheduled:
        status.fired = counters.fired or 0
        find_slot = schedules.begin if as_chronos else schedules.carry_on
        find_slot(s.settings, s.now, spec, status)
    elif Job(spec, [], status).enabled and not job.enabled:
        schedules.resume(s.settings, s.now, spec, status)
    return spec, status


def _is_its_own(job: Job, spec: Spec, schedule: Schedule) -> bool:
    """Whether the schedule of `spec` is the job's, as an export or a listing has written it."""
    written_out = (spec.when, spec.zone) == (with_its_start(job), job.spec.zone)
    return written_out or schedules.continues(job, spec.when, schedule)


def _older(counters: Counters, status: JobStatus) -> bool:
    """Whether they come from an export that the job has since run beyond."""
    rising = ("success_count", "error_count", "last_success", "last_error", "fired")
    given = {name: getattr(counters, name) for name in rising}
    return any(value is not None and value < getattr(status, name) for name, value in given.items())


def _warn(s: View, job: Job) -> tuple[str, ...]:
    warnings, status = [], job.status
    if status.disabled is not None:
        stays, undo = ("disabled", "enable") if status.disabled else ("enabled", "disable")
        warnings.append(
            f"It stays {stays}, as an operator set it. `kairos job {undo}` undoes that."
        )
    if status.instances is not None:
        warnings.append(f"It stays at {status.instances} instances, as `kairos job scale` set it.")
    if misfit := fit.judge(s, job.spec, job.instances):
        warnings.append(misfit.message)
    return tuple(warnings)
