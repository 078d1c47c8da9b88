"""Puts a job, a change to it or its deletion into effect."""

from collections.abc import Sequence
from copy import copy

from kairos.core.placement import revives, spread
from kairos.core.ports.calls import Forget
from kairos.core.ports.notices import NoticeKind
from kairos.core.runs import admission
from kairos.core.services import reconciler
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State, View
from kairos.core.triggers import dependencies, disabling, schedules
from kairos.model.errors import NotNow
from kairos.model.job_status import Halt, JobStatus
from kairos.model.jobs.spec import NO_COUNTERS, Counters, JobType, Spec, Submission
from kairos.model.run import PLACED, WAITING, Phase, Stop

from . import set_aside


def create(s: State, submission: Submission, reverted: bool = False) -> Job:
    job = s.jobs.create(submission.spec)
    begin(s, submission, job.status, reverted)
    dependencies.on_changed(s, job, None)
    _activate(s, job, new_task=False, retry=False)
    return job


def begin(s: View, submission: Submission, status: JobStatus, reverted: bool) -> None:
    """Fills in a new job's status. One that is `reverted` was deleted, and comes back."""
    set_counters(status, submission.counters)
    if reverted:
        status.last_slot = submission.anchor  # An empty start counts from this.
        schedules.carry_on(s.settings, s.now, submission.spec, status)
        status.last_slot = s.now  # Each slot until now has either run or been missed.
    else:
        # The slots up to the last result that it brings have had their runs, on some server.
        status.last_slot = min(max(status.last_success, status.last_error), s.now)
        # An export says `fired: 0` of a job that was waiting for its next slot.
        find_slot = schedules.carry_on if submission.counters.fired == 0 else schedules.begin
        find_slot(s.settings, s.now, submission.spec, status)


def replace(s: State, job: Job, spec: Spec, status: JobStatus, retry: bool = False) -> None:
    """`status` is an edited copy of the job's own. A spec that is the same makes no version."""
    old, task_version = job.spec, job.status.task_version
    job.status = status
    s.jobs.edit(job).unsatisfiable = ""
    set_aside.lift(s, job)
    if spec.encoded != old.encoded:
        s.jobs.add_version(job, spec, reconciler.stable_version(s, job))
        dependencies.on_changed(s, job, old)
    new_task = status.task_version != task_version
    if not job.enabled:
        disabling.take_effect(s, job)
    _refresh_runs(s, job, old, new_task)
    _activate(s, job, new_task=new_task, retry=retry)


def set_disabled(s: State, job: Job, disabled: bool) -> None:
    """An override: it makes no version, and submitting the same file again does not undo it."""
    status = copy(job.status)
    status.disabled = None if disabled == job.spec.disabled else disabled
    if not disabled and status.halt is Halt.FAILURES:
        status.halt = Halt.NONE
    if not (disabled or job.enabled):
        schedules.resume(s.settings, s.now, job.spec, status)
    replace(s, job, job.spec, status)


def scale(s: State, job: Job, instances: int) -> None:
    """An override too."""
    if job.spec.type is not JobType.SERVICE:
        raise NotNow(f"Job '{job.name}' is a {job.spec.type} job. Only a service can be scaled.")
    status = copy(job.status)
    status.instances = None if instances == job.spec.fields.instances else instances
    replace(s, job, job.spec, status)


def delete(s: State, names: Sequence[str]) -> None:
    doomed = {name: s.jobs.named(name) for name in names}
    for name, job in doomed.items():
        for run in list(job.runs.values()):
            admission.withdraw(s, run, Stop.UNWANTED, "The job was deleted.")
        s.tell(NoticeKind.DELETED, job)
        s.jobs.remove(job)
        for child in s.jobs.children.get(name, {}).values():
            if child.name not in doomed:
                detail = f"Its parent '{name}' was deleted. It waits until that job exists again."
                s.tell(NoticeKind.ORPHANED, child, detail)
    s.out.calls.append(Forget(list(doomed)))


def set_counters(status: JobStatus, counters: Counters) -> None:
    if counters != NO_COUNTERS:
        for name, value in zip(counters._fields, counters, strict=True):
            if value is not None:
                setattr(status, name, value)


def _refresh_runs(s: State, job: Job, old: Spec, new_task: bool) -> None:
    """Runs that have not launched take the new version, unless the reconciler chooses theirs."""
    shape = job.spec.shape
    requeued = new_task or shape != old.shape or job.spec.fields != old.fields
    finite = not job.spec.type.kept_alive
    for run in list(job.runs.values()):
        if run.phase in PLACED:
            if finite and (shape.job or run.spread) and (agent := s.agents.get(run.agent_id)):
                with s.runs.refiling(job, run):
                    run.spread = spread.footprint(shape, agent.attributes)
            elif shape.pools != old.shape.pools:
                with s.runs.refiling(job, run):
                    pass
        elif run.phase in WAITING:
            if new_task and finite:
                s.runs.edit(run).version = job.version
            if requeued and run.phase in (Phase.QUEUED, Phase.GATED):
                admission.readmit(s, job, run)
            elif run.phase is Phase.UNFIT:
                admission.admit(s, job, run)


def _activate(s: State, job: Job, *, new_task: bool, retry: bool) -> None:
    schedules.prepare(s, job)
    reconciler.on_edited(s, job, new_task=new_task, retry=retry)
    admission.release(s, job)
    if job.spec.type.on_every_agent and s.agents.closed:
        revives.request(s, forced=s.settings.revive_for_new_jobs)  # To learn of the agents.
