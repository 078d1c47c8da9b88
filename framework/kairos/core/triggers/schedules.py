"""Turns a job's schedule into runs, and accounts for the slots that cannot have one."""

from functools import lru_cache

from kairos.core.ports.notices import NoticeKind
from kairos.core.ports.output import Count
from kairos.core.runs import admission
from kairos.core.settings import Settings
from kairos.core.state.cell_table import CellTable
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.core.state.timers import scatter
from kairos.model.job_status import JobStatus
from kairos.model.jobs.spec import Spec
from kairos.model.run import Outcome, Trigger
from kairos.model.slots import context_of
from kairos.model.time.durations import HOUR
from kairos.model.time.schedule import Schedule
from kairos.model.time.times import format_time

from . import dependencies, slots


def begin(settings: Settings, now: int, spec: Spec, status: JobStatus) -> None:
    """Finds the first slot of a schedule that is new, or that went on while disabled."""
    schedule = spec.schedule
    if schedule is None:
        status.next_slot = None
    elif not status.fired and _starts_at_once(now, schedule):
        status.anchor = status.next_slot = now
    else:
        latest = _latest(schedule, now, status.anchor)
        epsilon = settings.task_epsilon if spec.fields.epsilon is None else spec.fields.epsilon
        if latest is not None and latest > status.last_slot and now - latest <= epsilon:
            status.next_slot = latest
        else:
            status.next_slot = _after(schedule, max(now, status.last_slot), status.anchor)


def resume(settings: Settings, now: int, spec: Spec, status: JobStatus) -> None:
    """For a job that is enabled again. If its slot is still to come, it has missed nothing."""
    if status.next_slot is None or status.next_slot <= now:
        begin(settings, now, spec, status)


def carry_on(settings: Settings, now: int, spec: Spec, status: JobStatus) -> None:
    """Finds the first slot of a schedule that an edit has brought.

    That is always in the future, since whoever edits a schedule is not asking for a run. An empty
    start counts from the last slot. Only "once, with no start" can mean nothing but now.
    """
    schedule = spec.schedule
    if schedule is None or (schedule.anchored and schedule.repeats == 1):
        return begin(settings, now, spec, status)
    status.anchor = status.last_slot or now
    status.next_slot = schedule.after(max(now, status.last_slot), status.anchor)
    return None


def arm(s: State, job: Job) -> None:
    status = job.status
    slot = status.next_slot
    idle = s.framework.adopting or job.spec.name in s.jobs.aside
    if slot is None or idle or not job.enabled or status.used_up:
        s.jobs.slots.cancel(job.name)
    else:
        s.jobs.slots.set(job.name, slot + status.jitter)


def prepare(s: State, job: Job) -> None:
    """Works out what `arm` needs, so that a restart does not have to parse every schedule."""
    status, schedule = s.jobs.edit(job), job.spec.schedule
    status.used_up = used_up(schedule, status)
    status.jitter = 0
    slot, most = status.next_slot, job.spec.fields.jitter
    if schedule and slot is not None and most:
        if following := schedule.after(slot, status.anchor):
            most = min(most, (following - slot) * 9 // 10)  # Never into the next slot.
        status.jitter = int(most * scatter(job.name, slot))
    arm(s, job)


def used_up(schedule: Schedule | None, status: JobStatus) -> bool:
    repeats = schedule.repeats if schedule else None
    return repeats is not None and status.fired >= repeats


def fire(s: State, job: Job) -> None:
    status, schedule = s.jobs.edit(job), job.spec.schedule
    first = status.next_slot
    assert schedule is not None and first is not None
    anchor, epsilon = status.anchor, job.spec.fields.epsilon
    status.next_slot = _after(schedule, first, anchor)
    slot, missed = first, 0
    if status.next_slot is not None and status.next_slot <= s.now:
        slot = schedule.latest(s.now, anchor) or first
        missed = 1 + schedule.count(first + 1, slot, anchor)
        status.next_slot = schedule.after(slot, anchor)
    too_late = epsilon is not None and s.now - slot - status.jitter > epsilon
    if missed or too_late:
        _miss(s, job, first, missed + too_late)
    status.last_slot = slot
    # A lone job's slots are read off its history, until that is about to lose some. Then they are
    # worth storing, unless they come so often that even those would cover only hours.
    nearly_full = len(job.history) * 10 >= s.settings.history_per_job * 9
    if nearly_full and (status.next_slot or 0) - slot >= HOUR:
        s.of(CellTable).keep(job)
    if not too_late:
        run = admission.make(s, job, Trigger.SCHEDULE, slot)
        if dependencies.launch(s, job, run).outcome is not Outcome.SKIPPED:
            status.fired += 1
    prepare(s, job)


def cursor(job: Job) -> str:
    """The schedule as Chronos shows it: as written until it has run, and then what is left."""
    schedule, status = job.spec.schedule, job.status
    if schedule is None or not status.fired:
        return job.spec.when
    return schedule.cursor(status.next_slot, job.remaining(schedule), status.anchor)


def continues(job: Job, text: str, new: Schedule) -> bool:
    """Whether `new` is a cursor of the job's schedule, perhaps read a few runs ago."""
    old, status = job.spec.schedule, job.status
    if old is None or not status.fired or not old.same_period(new):
        return False
    if text == cursor(job):
        return True
    start, upcoming, remaining = new.start, status.next_slot, job.remaining(old)
    if start is None or upcoming is None or start > upcoming:
        return False
    if old.latest(start, status.anchor) != start:
        return False
    if remaining is None or new.repeats is None:
        return remaining is None and new.repeats is None
    return new.repeats - remaining == old.count(start, upcoming, status.anchor)


# Jobs that are submitted together, or fall due together, mostly share a schedule and a question.
@lru_cache(maxsize=256)
def _after(schedule: Schedule, time: int, anchor: int) -> int | None:
    return schedule.after(time, anchor)


@lru_cache(maxsize=256)
def _latest(schedule: Schedule, time: int, anchor: int) -> int | None:
    return schedule.latest(time, anchor)


def _starts_at_once(now: int, schedule: Schedule) -> bool:
    past = schedule.start is not None and schedule.start <= now
    return schedule.anchored or (past and schedule.repeats is not None)


def _miss(s: State, job: Job, first: int, count: int) -> None:
    run = admission.make(s, job, Trigger.SCHEDULE, first)
    run.slots = count
    which = "The slot at" if count == 1 else f"{count} slots from"
    message = f"{which} {format_time(first)} passed before Kairos could start a run."
    s.history.record(job, run, Outcome.MISSED, message)
    if slots.keeps_cells(s, job):
        s.of(CellTable).close(job, context_of(run, job.spec), Outcome.MISSED, run.id)
    s.out.counts[Count.SLOTS_MISSED] += count
    s.tell(NoticeKind.MISSED, job, message)
