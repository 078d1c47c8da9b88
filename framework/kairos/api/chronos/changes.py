"""The routes that change something. Each answers once the change is stored."""

import logging
from contextlib import suppress

from aiohttp import web

from kairos.api import submitting
from kairos.api.http.middleware import CALLER
from kairos.core.commands.job_commands import Delete, Submit
from kairos.core.commands.run_commands import (
    AddProgress,
    ClearQueue,
    Kill,
    MarkSuccess,
    Report,
    RunJob,
)
from kairos.core.jobs.submission import ELSEWHERE
from kairos.drivers.command import split_arguments
from kairos.model.errors import Invalid, NotFound
from kairos.model.jobs.intake import read_job
from kairos.model.jobs.spec import Submission
from kairos.runtime.runtime import Runtime

from .bodies import done, read_json, read_number

log = logging.getLogger(__name__)


class Changes:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def scheduled(self, request: web.Request) -> web.Response:
        if "json" not in request.headers.get("Content-Type", "json").lower():
            raise web.HTTPUnsupportedMediaType(text="Send it with Content-Type: application/json.")
        job = await self._read(request)
        if job.spec.parents:
            raise Invalid("a job with parents goes to /dependency, not to /iso8601", "parents")
        return await self._submit(request, job)

    async def dependent(self, request: web.Request) -> web.Response:
        job = await self._read(request)
        if not job.spec.parents:
            raise Invalid("is required here; a job with a schedule goes to /iso8601", "parents")
        return await self._submit(request, job)

    async def run(self, request: web.Request) -> web.Response:
        name, arguments = request.match_info["name"], request.query.get("arguments", "").strip()
        if "\0" in arguments:
            raise Invalid("must not contain a NUL character", "arguments")
        split_arguments(arguments)  # Refused now, rather than at the launch.
        if self._runtime.view().jobs.named(name).shown_disabled:
            return done(["The job is disabled, so it was not run."])
        await self._runtime.execute(RunJob(request[CALLER], name, arguments or None))
        return done()

    async def delete(self, request: web.Request) -> web.Response:
        await self._runtime.execute(Delete(request[CALLER], request.match_info["name"]))
        return done()

    async def kill(self, request: web.Request) -> web.Response:
        await self._runtime.execute(Kill(request[CALLER], request.match_info["name"]))
        return done()

    async def clear_queue(self, request: web.Request) -> web.Response:
        await self._runtime.execute(ClearQueue(request[CALLER]))
        return done()

    async def mark_success(self, request: web.Request) -> web.Response:
        name, marked = request.match_info["name"], "false"
        with suppress(NotFound):
            await self._runtime.execute(MarkSuccess(request[CALLER], name))
            marked = "true"
        # It is not JSON, but that is what Chronos sends.
        text = f"marked job {name} as successful: {marked}"
        return web.Response(body=text.encode(), content_type="application/json")

    async def report(self, request: web.Request) -> web.Response:
        task, status = request.match_info["task"], await read_number(request, "statusCode", 32)
        try:
            await self._runtime.execute(Report(request[CALLER], task, status))
        except NotFound as error:
            return done([str(error)])
        return done()

    async def progress(self, request: web.Request) -> web.Response:
        name, task = request.match_info["name"], request.match_info["task"]
        elements = await read_number(request, "numAdditionalElementsProcessed", 64)
        await self._runtime.execute(AddProgress(request[CALLER], name, task, elements))
        return done()

    async def _read(self, request: web.Request) -> Submission:
        document = submitting.with_team(await read_json(request), request[CALLER].own_team)
        job = read_job(document, self._runtime.defaults, chronos=True)
        if job.spec.type.kept_alive:
            raise Invalid(f"Chronos's routes take no {job.spec.type} job; {ELSEWHERE}", "type")
        return job

    async def _submit(self, request: web.Request, job: Submission) -> web.Response:
        await submitting.submit(self._runtime, Submit(request[CALLER], [job], as_chronos=True))
        for warning in job.warnings:
            if warning != submitting.UNHEARD:  # The notifier logs that, and not for every job.
                log.warning("Job %r: %s", job.spec.name, warning)
        return done(job.warnings)
