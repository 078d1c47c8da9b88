"""Reads and edits one job, and follows its rollouts."""

from itertools import islice

from kairos.api.messages import api, given, maybe
from kairos.core.jobs import submission
from kairos.core.queries.why import explain
from kairos.core.services import rollouts
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.core.triggers import requests
from kairos.model.errors import Conflict, Invalid, NotFound
from kairos.model.jobs.batches import batch_size
from kairos.runtime.runtime import Runtime
from kairos.v1 import job_pb2

from . import arguments, views
from .catalog import Catalog

_SHOWN_CHILDREN = 100


class Jobs:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._find = runtime, catalog.find

    async def get_job(self, request: api.JobRequest) -> api.JobDetail:
        s = self._runtime.view()
        job = self._find(s, request.name)
        status, schedule = job.status, job.spec.schedule
        children = s.children.get(job.name, {})
        return api.JobDetail(
            job=job.spec.message,
            summary=views.summary(s, job),
            submitted=views.time(job.versions[-1].submitted),
            success_count=status.success_count,
            error_count=status.error_count,
            errors_since_last_success=status.errors_since_last_success,
            last_success=views.time(status.last_success),
            last_error=views.time(status.last_error),
            last_error_message=status.last_message,
            remaining_runs=maybe(job.remaining(schedule) if schedule else None),
            children=list(islice(children, _SHOWN_CHILDREN)),
            child_count=len(children),
            rollout=maybe(views.rollout(s, job.rollout) if job.rollout else None),
        )

    async def list_versions(self, request: api.JobRequest) -> api.ListVersionsResponse:
        versions: list[api.JobVersion] = []
        before = None
        for version in self._find(self._runtime.view(), request.name).versions:
            message = job_pb2.Job.FromString(version.encoded)
            versions.append(
                api.JobVersion(
                    version=version.number,
                    submitted=views.time(version.submitted),
                    job=message,
                    differences=views.changes(before, message) if before else (),
                )
            )
            before = message
        return api.ListVersionsResponse(versions=versions[::-1])

    async def explain_job(self, request: api.JobRequest) -> api.Explanation:
        s = self._runtime.view()
        job = self._find(s, request.name)
        reasons, funnel = explain(s, job)
        return api.Explanation(
            summary=views.summary(s, job),
            reasons=[
                api.Reason(code=each.code, message=each.message, until=views.time(each.until))
                for each in reasons
            ],
            funnel=[api.Stage(**stage._asdict()) for stage in funnel],
        )

    async def delete_job(self, request: api.EditJobRequest) -> api.DeleteJobResponse:
        def delete(s: State) -> api.DeleteJobResponse:
            stopped = len(self._edited(s, request).runs)
            submission.delete(s, [request.name])
            blocked = sorted(s.children.get(request.name, ()))
            return api.DeleteJobResponse(stopped=stopped, blocked=blocked)

        return await self._runtime.change(delete)

    async def enable_job(self, request: api.EditJobRequest) -> api.JobSummary:
        return await self._runtime.change(lambda s: self._set_disabled(s, request, False))

    async def disable_job(self, request: api.EditJobRequest) -> api.JobSummary:
        return await self._runtime.change(lambda s: self._set_disabled(s, request, True))

    async def mark_success(self, request: api.JobRequest) -> api.JobSummary:
        def mark(s: State) -> api.JobSummary:
            job = self._find(s, request.name)
            requests.mark_success(s, job.name)
            return views.summary(s, job)

        return await self._runtime.change(mark)

    async def restart_job(self, request: api.RestartJobRequest) -> api.Rollout:
        size = request.batch_size or "1"
        arguments.parsed(lambda text: batch_size(text, 1), size, "batchSize")
        wait = arguments.duration(request.batch_wait, "batchWait", 0)
        timeout = arguments.duration(request.timeout, "timeout", rollouts.DEFAULT_TIMEOUT)
        if not timeout:
            raise Invalid("must be longer than 0s", "timeout")

        def restart(s: State) -> api.Rollout:
            name = self._find(s, request.name).name
            rollout = rollouts.restart(
                s, name, reschedule=request.reschedule, size=size, wait=wait, timeout=timeout
            )
            return views.rollout(s, rollout)

        return await self._runtime.change(restart)

    async def get_rollout(self, request: api.JobRequest) -> api.Rollout:
        s = self._runtime.view()
        job = self._find(s, request.name)
        if job.rollout is None:
            raise NotFound(f"Job '{job.name}' has had no rollout")
        return views.rollout(s, job.rollout)

    async def cancel_rollout(self, request: api.JobRequest) -> api.Rollout:
        return await self._runtime.change(
            lambda s: views.rollout(s, rollouts.cancel(s, self._find(s, request.name).name))
        )

    def _set_disabled(
        self, s: State, request: api.EditJobRequest, disabled: bool
    ) -> api.JobSummary:
        job = self._edited(s, request)
        submission.set_disabled(s, job.name, disabled)
        return views.summary(s, job)

    def _edited(self, s: State, request: api.EditJobRequest) -> Job:
        job, version = self._find(s, request.name), given(request.if_version)
        if version not in (None, job.version):
            raise Conflict(f"Job '{job.name}' is at version {job.version}, not {version}.")
        return job
