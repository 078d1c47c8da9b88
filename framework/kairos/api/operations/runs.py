"""Starts, stops and lists runs, and reads their logs."""

from collections.abc import Mapping
from functools import partial
from operator import attrgetter

from kairos.api.messages import api, given
from kairos.core.commands.run_commands import Kill, MarkSuccess, RunJob, WithdrawWaiting
from kairos.core.runs.task_ids import find_run
from kairos.core.state.tables import View
from kairos.core.teams.callers import Caller, Right
from kairos.core.teams.deleted_jobs import team_of
from kairos.drivers.command import split_arguments
from kairos.model.errors import Invalid, NotFound, Unavailable
from kairos.model.jobs.spec import Spec
from kairos.model.limits import MAX_ARGUMENT_BYTES
from kairos.model.run import Outcome, Phase, Run
from kairos.model.text.scalars import read_text
from kairos.model.text.wording import quoted
from kairos.model.time.durations import parse_duration
from kairos.model.time.times import parse_time
from kairos.report.stderr_tails import StderrTails
from kairos.report.turns import in_slices
from kairos.runtime import task_logs
from kairos.runtime.runtime import Runtime
from kairos.v1 import job_pb2

from . import arguments, views
from .catalog import Catalog

_MAX_KEY_LENGTH = 256
_KILLED_AT_ONCE = 2_000  # Waiting runs, so that a long line of them cannot stall the scheduler.
_MAX_PARAMS_BYTES = 32 * 1024  # Every run that inherits them stores them.
_CHUNK, _MAX_CHUNK = 64 * 1024, 1024 * 1024


class Runs:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._find = runtime, catalog.find
        self._tails = StderrTails(runtime)

    async def run_job(self, request: api.RunJobRequest, caller: Caller) -> api.Run:
        words, key = given(request.arguments), request.idempotency_key
        if words is not None:
            if len(arguments.parsed(read_text, words, "arguments").encode()) > MAX_ARGUMENT_BYTES:
                raise Invalid(f"Linux allows only {MAX_ARGUMENT_BYTES:,} bytes", "arguments")
            split_arguments(words)
        if len(key) > _MAX_KEY_LENGTH:
            raise Invalid(f"is longer than {_MAX_KEY_LENGTH} characters", "idempotencyKey")
        name = self._find(self._runtime.view(), request.name).name
        params = _read_params(request.params)
        command = RunJob(caller, name, words, key, request.slot, params, request.no_children)
        return await self._runtime.reply(command, views.run)

    async def mark_success(self, request: api.MarkSuccessRequest, caller: Caller) -> api.JobSummary:
        name = self._find(self._runtime.view(), request.name).name
        return await self._runtime.reply(MarkSuccess(caller, name, request.slot), views.summary)

    async def kill_job(self, request: api.KillJobRequest, caller: Caller) -> api.KillJobResponse:
        s = self._runtime.view()
        job = self._find(s, request.name)
        name, killed = job.name, []
        if request.run_id:
            _run_of(s, name, request.run_id)
        elif not job.spec.type.kept_alive:
            for _ in range((len(job.runs) - job.placed) // _KILLED_AT_ONCE):
                killed += await self._runtime.execute(
                    WithdrawWaiting(caller, name, _KILLED_AT_ONCE)
                )
        killed += await self._runtime.execute(Kill(caller, name, True, request.run_id))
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

        since = _read_since(request.since, s.now)
        found: list[Run] = []
        total, before = 0, int(token or 0)
        teams = None if job else caller.teams(Right.READ)
        async for some in in_slices(candidates, 10_000):
            if since:
                some = [run for run in some if not 0 < run.ended < since]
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
        read, kept = partial(task_logs.read_log, self._runtime), False
        try:
            if offset < 0:
                offset = max(0, (await read(run, spec, stream, 0, 1)).size + offset)
            data, size = await read(run, spec, stream, offset, length)
        except (NotFound, Unavailable) as error:
            tail = self._runtime.view().history.tails.get(run.serial)
            if tail and stream == "stderr":
                size, kept = len(tail.data), True
                offset = request.offset if request.offset >= 0 else max(0, size + request.offset)
                data = tail.data[offset : offset + length]
            elif tail:
                hint = "Kairos has kept the end of its stderr."
                raise NotFound(f"{str(error).rstrip('.')}. {hint}") from None
            elif phase is Phase.LAUNCHING and isinstance(error, NotFound):
                offset, data, size = max(0, offset), b"", 0  # Its sandbox is yet to be made.
            else:
                raise
        return api.LogChunk(
            run_id=run.id,
            data=data,
            offset=offset,
            next_offset=offset + len(data),
            size=size,
            ended=phase is Phase.ENDED,
            kept=kept,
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


def _read_params(given: Mapping[str, object]) -> dict[str, str]:
    params = {}
    for name, value in given.items():
        if not isinstance(value, str):
            raise Invalid(f"the value of {quoted(name)} must be text", "params")
        params[name] = arguments.parsed(read_text, value, "params")
    if sum(len(value.encode()) for value in params.values()) > _MAX_PARAMS_BYTES:
        raise Invalid(f"their values may have {_MAX_PARAMS_BYTES:,} bytes in all", "params")
    return params


def _read_since(text: str, now: int) -> int:
    if not text:
        return 0
    if "-" in text[1:]:
        return arguments.parsed(parse_time, text, "since")
    return now - arguments.parsed(parse_duration, text, "since")


def _run_of(s: View, name: str, run_id: str) -> Run:
    run = find_run(s, run_id)
    if name not in ("", run.job):
        raise NotFound(f"Run '{run_id}' belongs to job '{run.job}'")
    return run
