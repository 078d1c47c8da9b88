"""Takes over from Chronos: its jobs, its framework id and the tasks that it left running."""

import re
from collections.abc import Iterable

from kairos.core.ports.events import TaskState, Update
from kairos.core.runs import admission, task_status
from kairos.core.runs.kills import Kills
from kairos.core.runs.reconciliation import LAST_WORD
from kairos.core.runs.task_ids import TASK_ID
from kairos.core.state.tables import State
from kairos.core.triggers import schedules
from kairos.model.jobs.spec import Submission
from kairos.model.run import Run, Trigger

from . import versions

_OURS = re.compile(r"k\d+")
_NO_SIGN_OF_LIFE = frozenset({TaskState.UNKNOWN, TaskState.GONE, TaskState.UNREACHABLE})


def begin(s: State, framework_id: str, jobs: Iterable[Submission], unread: dict[str, str]) -> None:
    """Parents are not checked: a child whose parent is missing is kept, and says so."""
    framework = s.edit_framework()
    framework.id, framework.taken_over, framework.adopting = framework_id, s.now, True
    framework.not_imported = unread or None
    for each in jobs:
        job = versions.create(s, each)
        schedule = job.spec.schedule
        if schedule and schedule.start is not None:
            # Chronos keeps the next due slot as the start, so the gap is downtime like any other.
            s.jobs.edit(job).next_slot = schedule.start
            schedules.prepare(s, job)


def adopt(s: State, update: Update) -> Run | None:
    """Makes a run for a task that Chronos launched."""
    if update.task_id == LAST_WORD and s.framework.adopting:
        s.edit_framework().adopting = False
        for each in s.jobs.values():
            schedules.arm(s, each)
    parts = _chronos_task(s, update.task_id)
    job = s.jobs.get(parts[3]) if parts else None
    if not (parts and job) or job.spec.type.kept_alive or job.spec.type.on_every_agent:
        return None
    if update.state in _NO_SIGN_OF_LIFE or job.find(update.task_id):
        return None
    run = admission.make(s, job, Trigger.ADOPTED, int(parts[1]))
    run.id, run.attempt = update.task_id, int(parts[2])
    # Chronos 2.x keeps a slot as planned until it sees the task run, so this may be that slot's.
    schedule, status = job.spec.schedule, job.status
    if schedule and run.due == status.next_slot:
        s.jobs.edit(job).next_slot = schedule.after(run.due, status.anchor)
        status.last_slot, status.fired = run.due, status.fired + 1
        schedules.prepare(s, job)
    s.runs.enter(run)
    task_status.assume_launched(s, run, update.agent_id)
    return run


def spares(s: State, update: Update) -> bool:
    """A task of a job that could not be imported is left to finish."""
    parts = _chronos_task(s, update.task_id)
    return bool(parts and parts[3] not in s.jobs and update.task_id not in s.of(Kills).pending)


def _chronos_task(s: State, task_id: str) -> re.Match[str] | None:
    parts = TASK_ID.fullmatch(task_id) if s.framework.taken_over else None
    return parts if parts and not _OURS.fullmatch(parts[4]) else None
