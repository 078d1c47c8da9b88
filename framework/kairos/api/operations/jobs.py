"""Reads and edits one job, and follows its rollouts."""

from collections.abc import Iterable
from functools import lru_cache

from kairos.api.messages import api, given, maybe
from kairos.core.commands.job_commands import Delete, Deletion, SetDisabled
from kairos.core.commands.service_commands import CancelRollout, Restart
from kairos.core.queries.why import explain
from kairos.core.services import rollouts
from kairos.core.state.tables import View
from kairos.core.teams.callers import Caller, Right
from kairos.core.teams.deleted_jobs import team_of
from kairos.model.errors import Invalid, NotFound
from kairos.model.jobs.batches import batch_size
from kairos.model.jobs.masking import shown
from kairos.runtime.runtime import Runtime
from kairos.v1 import job_pb2

from . import arguments, views
from .catalog import Catalog

_SHOWN_CHILDREN = 100


class Jobs:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._find = runtime, catalog.find

    async def get_job(self, request: api.JobRequest, caller: Caller) -> api.JobDetail:
        s = self._runtime.view()
        job = self._find(s, request.name)
        status, schedule = job.status, job.spec.schedule
        detail = api.JobDetail(
            job=job.spec.message,
            masked=maybe(_masked(job.spec.encoded)),
            summary=views.summary(s, job),
            submitted=views.time(job.versions[-1].submitted),
            success_count=status.success_count,
            error_count=status.error_count,
            errors_since_last_success=status.errors_since_last_success,
            last_success=views.time(status.last_success),
            last_error=views.time(status.last_error),
            last_error_message=status.last_message,
            remaining_runs=maybe(job.remaining(schedule) if schedule else None),
            instances_override=maybe(status.instances),
            disabled_override=maybe(status.disabled),
        )
        if children := s.jobs.children.get(job.name):
            names = _readable(s, children, caller)
            detail.children, detail.child_count = names[:_SHOWN_CHILDREN], len(names)
        if rollout := rollouts.latest(s, job):
            detail.rollout = views.rollout(s, rollout)
        if service := views.service_status(s, job):
            detail.service = service
        return detail

    async def list_versions(
        self, request: api.JobRequest, caller: Caller
    ) -> api.ListVersionsResponse:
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

    async def explain_job(self, request: api.JobRequest, caller: Caller) -> api.Explanation:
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

    async def delete_job(
        self, request: api.EditJobRequest, caller: Caller
    ) -> api.DeleteJobResponse:
        def show(s: View, done: Deletion) -> api.DeleteJobResponse:
            blocked = _readable(s, done.blocked, caller)
            return api.DeleteJobResponse(stopped=done.stopped, blocked=blocked)

        command = Delete(caller, self._name(request.name), *_conditions(request))
        return await self._runtime.reply(command, show)

    async def enable_job(self, request: api.EditJobRequest, caller: Caller) -> api.JobSummary:
        command = SetDisabled(caller, self._name(request.name), False, *_conditions(request))
        return await self._runtime.reply(command, views.summary)

    async def disable_job(self, request: api.EditJobRequest, caller: Caller) -> api.JobSummary:
        command = SetDisabled(caller, self._name(request.name), True, *_conditions(request))
        return await self._runtime.reply(command, views.summary)

    async def restart_job(self, request: api.RestartJobRequest, caller: Caller) -> api.Rollout:
        size = request.batch_size or "1"
        arguments.parsed(lambda text: batch_size(text, 1), size, "batchSize")
        wait = arguments.duration(request.batch_wait, "batchWait", 0)
        timeout = arguments.duration(request.timeout, "timeout", rollouts.DEFAULT_TIMEOUT)
        if not timeout:
            raise Invalid("must be longer than 0s", "timeout")
        command = Restart(caller, self._name(request.name), request.reschedule, size, wait, timeout)
        return await self._runtime.reply(command, views.rollout)

    async def get_rollout(self, request: api.JobRequest, caller: Caller) -> api.Rollout:
        s = self._runtime.view()
        rollout = rollouts.latest(s, self._find(s, request.name))
        if rollout is None:
            raise NotFound(f"Job '{request.name}' has had no rollout")
        return views.rollout(s, rollout)

    async def cancel_rollout(self, request: api.JobRequest, caller: Caller) -> api.Rollout:
        command = CancelRollout(caller, self._name(request.name))
        return await self._runtime.reply(command, views.rollout)

    def _name(self, name: str) -> str:
        """Refuses one that is unknown, with a hint that the core could not give."""
        return self._find(self._runtime.view(), name).name


@lru_cache(maxsize=32)  # Hiding is slow, and an open page asks for its job again and again.
def _masked(encoded: bytes) -> job_pb2.Job | None:
    """None if the job has nothing to hide."""
    masked = shown(message := job_pb2.Job.FromString(encoded))
    return None if masked == message else masked


def _readable(s: View, names: Iterable[str], caller: Caller) -> list[str]:
    teams = caller.teams(Right.READ)
    return [name for name in names if teams is None or team_of(s, name) in teams]


def _conditions(request: api.EditJobRequest) -> tuple[int | None, int | None]:
    return given(request.if_version), given(request.if_incarnation)
