"""Writes jobs so that submitting them, here or elsewhere, carries on from where they are."""

from kairos.api.messages import api
from kairos.core.jobs.submission import with_its_start
from kairos.core.state.job_table import Job
from kairos.core.teams.callers import Caller
from kairos.core.triggers import schedules
from kairos.model.time.schedule import Schedule, parse_schedule
from kairos.report.turns import in_slices
from kairos.runtime.runtime import Runtime
from kairos.v1 import job_pb2

from . import arguments, views
from .catalog import Catalog, Filter, chosen_teams

_PAGE_BYTES = 2 * 1024 * 1024  # A gRPC client takes 4 MiB unless it is told otherwise.
_SLOTS_COMPARED = 4  # Enough to reach the next leap day.


class Exports:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._catalog = runtime, catalog

    async def export_jobs(
        self, request: api.ExportJobsRequest, caller: Caller
    ) -> api.ExportJobsResponse:
        size, room = arguments.page_size(request.page_size), _PAGE_BYTES
        jobs: list[job_pb2.Job] = []
        wanted = Filter(teams=chosen_teams(request.team, caller))
        async for some in in_slices(self._catalog.after(request.page_token, wanted.teams)):
            for job in wanted.apply(self._runtime.view(), some):
                if len(jobs) == size or room <= 0:
                    token = jobs[-1].name
                    return api.ExportJobsResponse(jobs=jobs, next_page_token=token)
                jobs.append(_exported(job))
                room -= len(job.spec.encoded)
        return api.ExportJobsResponse(jobs=jobs)


def _exported(job: Job) -> job_pb2.Job:
    message, status = job.spec.message, job.status
    message.disabled = not job.enabled
    if job.instances != job.spec.fields.instances:
        message.instances = job.instances
    message.success_count = status.success_count  # Even 0: it marks an export, and dates it.
    for name in ("error_count", "errors_since_last_success"):
        if count := getattr(status, name):
            setattr(message, name, count)
    for name in ("last_success", "last_error"):
        if moment := getattr(status, name):
            setattr(message, name, views.time(moment))
    schedule = job.spec.schedule
    if not (schedule and (status.fired or _waits(job, schedule))):
        return message
    if not status.fired:
        message.fired = 0
    elif schedule.repeats is not None:
        cursor = schedules.cursor(job)
        if not _shifts(job, schedule, parse_schedule(cursor, message.schedule_time_zone)):
            message.schedule = cursor
            return message
        message.fired = status.fired
    # The first slot says that the schedule means the 31st, though its next run is on the 28th.
    message.schedule = with_its_start(job)
    return message


def _waits(job: Job, schedule: Schedule) -> bool:
    """Whether it has let pass a start, as after an edit, that would make a new job run at once."""
    slot, anchor = job.status.next_slot, job.status.anchor
    if not job.enabled or job.status.used_up or slot == anchor:  # The last is due at once here too.
        return False
    eager = schedule.anchored or schedule.repeats is not None
    return eager and (slot is None or schedule.latest(slot - 1, anchor) is not None)


def _shifts(job: Job, whole: Schedule, rest: Schedule) -> bool:
    slot, anchor = job.status.next_slot, job.status.anchor
    for _ in range(min((rest.repeats or 0) - 1, _SLOTS_COMPARED)):
        if slot is None:
            break
        following = whole.after(slot, anchor)
        if following != rest.after(slot, anchor):
            return True
        slot = following
    return False
