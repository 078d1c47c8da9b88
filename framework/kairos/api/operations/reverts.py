"""Goes back to an earlier version of a job, or brings back a deleted one."""

import heapq
from collections.abc import Sequence
from operator import attrgetter

from kairos.api import submitting
from kairos.api.messages import api
from kairos.core.commands.job_commands import Submit
from kairos.core.teams import job_rights
from kairos.core.teams.callers import Caller, Right
from kairos.core.teams.deleted_jobs import DeletedJob, DeletedJobs, deleted
from kairos.model.errors import NotFound, NotNow
from kairos.model.jobs.spec import Spec, Submission
from kairos.model.records import Version
from kairos.report.turns import in_slices
from kairos.runtime.runtime import Runtime
from kairos.v1 import job_pb2

from . import arguments, submissions, views
from .catalog import Catalog


class Reverts:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._catalog = runtime, catalog

    async def revert_job(self, request: api.RevertJobRequest, caller: Caller) -> api.SubmitResult:
        s = self._runtime.view()
        if (gone := deleted(s, request.name)) and caller.reads(gone.team):
            caller.require(Right.WRITE, gone.team)
            version = _chosen(gone.versions, request.version or gone.versions[-1].number)
            submission = _brought_back(gone, version)
        else:
            job = self._catalog.find(s, request.name, caller)
            job_rights.require(caller, Right.WRITE, job)
            if not request.version and len(job.versions) == 1:
                raise NotNow(f"Job '{job.name}' has no earlier version.")
            version = _chosen(job.versions, request.version or job.versions[-2].number)
            submission = Submission(
                Spec.of(_message(version, job.spec.team)), if_version=job.version
            )
        command = Submit(caller, [submission], dry_run=request.dry_run, revert_to=version.number)
        (plan,) = await submitting.submit(self._runtime, command)
        return submissions.result(plan, submission)

    async def list_deleted_jobs(
        self, request: api.ListDeletedJobsRequest, caller: Caller
    ) -> api.ListDeletedJobsResponse:
        size, after = arguments.page_size(request.page_size), request.page_token
        rows: list[DeletedJob] = []
        async for some in in_slices(
            list(self._runtime.view().of(DeletedJobs).rows.values()), 10_000
        ):
            jobs = self._runtime.view().jobs
            rows += [
                r for r in some if r.name > after and r.name not in jobs and caller.reads(r.team)
            ]
            rows = heapq.nsmallest(size + 1, rows, attrgetter("name"))
        return api.ListDeletedJobsResponse(
            jobs=[_shown(row) for row in rows[:size]],
            next_page_token=rows[size - 1].name if len(rows) > size else "",
        )


def _chosen(versions: Sequence[Version], number: int) -> Version:
    for version in versions:
        if version.number == number:
            return version
    kept = ", ".join(str(version.number) for version in versions)
    raise NotFound(f"Job '{versions[0].job}' has no version {number}. It has {kept}.")


def _message(version: Version, team: str) -> job_pb2.Job:
    """The job stays with the team that has it now."""
    message = job_pb2.Job.FromString(version.encoded)
    message.team = team
    return message


def _brought_back(gone: DeletedJob, version: Version) -> Submission:
    """A job that was disabled, or had used up its schedule, must not start to run."""
    message, counters = _message(version, gone.team), gone.counters
    message.disabled = gone.disabled
    if message.schedule != Spec(gone.versions[-1].encoded).when:
        counters = counters._replace(fired=None)
    return Submission(Spec.of(message), counters, if_version=0, anchor=gone.anchor)


def _shown(row: DeletedJob) -> api.DeletedJob:
    return api.DeletedJob(
        name=row.name,
        team=row.team,
        version=row.versions[-1].number,
        deleted=views.time(row.time),
        deleted_by=row.by,
    )
