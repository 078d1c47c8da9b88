"""Starts, stops and lists runs, and reads their logs."""

from functools import partial
from operator import attrgetter

from kairos.api.messages import api, given
from kairos.core.commands.run_commands import Kill, RunJob
from kairos.core.runs.task_ids import find_run
from kairos.core.state.tables import View
from kairos.core.teams.callers import Caller, Right
from kairos.core.teams.deleted_jobs import team_of
from kairos.drivers.command import split_arguments
from kairos.model.errors import Invalid, NotFound
from kairos.model.jobs.spec import Spec
from kairos.model.limits import MAX_ARGUMENT_BYTES
from kairos.model.run import Outcome, Phase, Run
from kairos.model.text.scalars import read_text
from kairos.report.turns import in_slices
from kairos.runtime import task_logs
from kairos.runtime.runtime import Runtime
from kairos.v1 import job_pb2

from . import arguments, views
from .catalog import Catalog

_MAX_KEY_LENGTH = 256
_CHUNK, _MAX_CHUNK = 64 * 1024, 1024 * 1024


class Runs:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._find = runtime, catalog.find

    async def run_job(self, request: api.RunJobRequest, caller: Caller) -> api.Run:
        words, key = given(request.arguments), request.idempotency_key
        if words is not None:
            if len(arguments.parsed(read_text, words, "arguments").encode()) > MAX_ARGUMENT_BYTES:
                raise Invalid(f"Linux allows only {MAX_ARGUMENT_BYTES:,} bytes", "arguments")
            split_arguments(words)
        if len(key) > _MAX_KEY_LENGTH:
            raise Invalid(f"is longer than {_MAX_KEY_LENGTH} characters", "idempotencyKey")
        name = self._find(self._runtime.view(), request.name).name
        return await self._runtime.reply(RunJob(caller, name, words, key), views.run)

    async def kill_job(self, request: api.KillJobRequest, caller: Caller) -> api.KillJobResponse:
        s = self._runtime.view()
        name = self._find(s, request.name).name
        if request.run_id:
            _run_of(s, name, request.run_id)
        killed = await self._runtime.execute(Kill(caller, name, True, request.run_id))
        return api.KillJobResponse(run_ids=[run.id for run in killed])

    async def get_run(self, request: api.GetRunRequest, caller: Caller) -> api.Run:
        s = self._runtime.view()
        return views.run(s, find_run(s, arguments.required(request.run_id, "runId")))

    async def list_runs(self, request: api.ListRunsRequest, caller: Caller) -> api.ListRunsResponse:
        size, token = arguments.page_size(request.page_size), request.page_token
        if token and not (token.isdecimal() and len(token) < 20):
            raise Invalid("is not one that this method gave", "pageToken")
        tests: dict[str, frozenset[object]] = {
            "phase": arguments.words(request.phase, Phase, "phase"),
            "outcome": arguments.words(request.outcome, Outcome, "outcome"),
            "hostname": frozenset({request.hostname} - {""}),
            "origin": frozenset({request.origin} - {0}),
        }
        s = self._runtime.view()
        job = self._find(s, request.name) if request.name else None
        candidates = list((job.runs if job else s.runs).values())
        if not request.live:
            candidates += job.history if job else s.history.values()

        found: list[Run] = []
        total, before = 0, int(token or 0)
        teams = None if job else caller.teams(Right.READ)
        async for some in in_slices(candidates, 10_000):
            if teams is not None:
                s = self._runtime.view()
                some = [run for run in some if team_of(s, run.job) in teams]
            for field, allowed in tests.items():
                if allowed:
                    some = [run for run in some if getattr(run, field) in allowed]
            total += len(some)
            found += [run for run in some if run.serial < before] if before else some
            found = sorted(found, key=attrgetter("serial"), reverse=True)[: size + 1]
        rows: list[api.Run] = []
        async for some in in_slices(found[:size], 200):
            s = self._runtime.view()
            rows += [views.run(s, run) for run in some]
        token = str(found[size - 1].serial) if len(found) > size else ""
        return api.ListRunsResponse(runs=rows, next_page_token=token, total=total)

    async def read_log(self, request: api.ReadLogRequest, caller: Caller) -> api.LogChunk:
        (stream,) = arguments.words([request.stream], ("stdout", "stderr"), "stream") or ["stdout"]
        length = arguments.bounded(request.length, "length", _CHUNK, _MAX_CHUNK)
        run, spec = self._logged(self._runtime.view(), request)
        phase, offset = run.phase, request.offset
        read = partial(task_logs.read_log, self._runtime)
        try:
            if offset < 0:
                offset = max(0, (await read(run, spec, stream, 0, 1)).size + offset)
            data, size = await read(run, spec, stream, offset, length)
        except NotFound:
            if phase is not Phase.LAUNCHING:
                raise
            offset, data, size = max(0, offset), b"", 0  # Its sandbox is yet to be made.
        return api.LogChunk(
            run_id=run.id,
            data=data,
            offset=offset,
            next_offset=offset + len(data),
            size=size,
            ended=phase is Phase.ENDED,
        )

    def _logged(self, s: View, request: api.ReadLogRequest) -> tuple[Run, Spec]:
        if request.run_id:
            run = _run_of(s, request.name, request.run_id)
            if not run.launched:
                how = "was never" if run.phase is Phase.ENDED else "has not yet been"
                raise NotFound(f"Run '{run.id}' {how} launched, so it has no log")
        else:
            job = self._find(s, request.name)
            runs = (*job.runs.values(), *job.history)
            launched = [run for run in runs if run.launched and run.outcome is not Outcome.DROPPED]
            if not launched:
                raise NotFound(f"Job '{job.name}' has no launched run, so it has no log")
            run = max(launched, key=attrgetter("launched", "serial"))
        owner = s.jobs.of(run)
        return run, owner.spec_of(run) if owner else Spec.of(job_pb2.Job(name=run.job))


def _run_of(s: View, name: str, run_id: str) -> Run:
    run = find_run(s, run_id)
    if name not in ("", run.job):
        raise NotFound(f"Run '{run_id}' belongs to job '{run.job}'")
    return run
