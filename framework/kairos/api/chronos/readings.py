"""The routes that only read. A listing fixes its jobs first, and then takes turns."""

import heapq
from collections.abc import Iterable, Iterator
from operator import attrgetter

import msgspec
from aiohttp import web

from kairos.api.http.middleware import CALLER
from kairos.api.http.streaming import joined, stream
from kairos.core.state.job_table import Job
from kairos.core.teams.callers import Right
from kairos.model.errors import Invalid
from kairos.model.jobs.rendering import Document
from kairos.model.jobs.spec import JobType
from kairos.report.turns import in_slices, in_turns
from kairos.runtime.runtime import Runtime

from . import documents, graph_text, statistics
from .bodies import json_response

# Clients expect a schedule or parents, and a sync deletes whatever it finds and does not know.
_LISTED = (JobType.BATCH,)
_IN_GRAPH = (JobType.BATCH, JobType.SYSBATCH)


class Readings:
    def __init__(self, runtime: Runtime, leader: str, history_limit: int) -> None:
        self._runtime, self._leader, self._history_limit = runtime, leader, history_limit
        self._listing = documents.Listing()

    async def leader(self, request: web.Request) -> web.Response:
        return json_response({"leader": self._leader})

    async def job(self, request: web.Request) -> web.Response:
        return json_response(documents.document(self._named(request)))

    async def jobs(self, request: web.Request) -> web.StreamResponse:
        members = self._listing.members(await self._all(request), self._runtime.view().jobs)
        return await stream(request, joined(b"[", members, b"]"))

    async def search(self, request: web.Request) -> web.StreamResponse:
        terms = [request.query.get(key, "").casefold() for key in ("name", "command", "any")]
        offset, limit = _count(request, "offset", 0), _count(request, "limit", 10)
        jobs = await self._all(request)
        return await _array(request, _page(jobs, terms, range(offset, offset + limit)))

    async def summary(self, request: web.Request) -> web.StreamResponse:
        return await _array(
            request, map(documents.summary, await self._all(request)), b'{"jobs":[', b"]}"
        )

    async def stat(self, request: web.Request) -> web.Response:
        job = self._named(request)
        tasks = statistics.tasks(job, self._history_limit)
        return json_response({"histogram": statistics.histogram(job), "taskStatHistory": tasks})

    async def stats(self, request: web.Request) -> web.StreamResponse:
        key = request.match_info["key"]
        jobs = await self._all(request) if key in statistics.KEYS else []
        figures = ((statistics.figure(job, key), job.name) for job in jobs)
        # Sorting them all at once would be one long turn.
        parts = [sorted(part, reverse=True) async for part in in_turns(figures)]
        ranked = heapq.merge(*parts, reverse=True)
        return await _array(request, ({"jobNameLabel": name, "time": n} for n, name in ranked))

    async def csv(self, request: web.Request) -> web.StreamResponse:
        jobs, counted = await self._all(request, _IN_GRAPH), request.path.startswith("/v1/")
        return await _text(request, graph_text.csv(jobs, counted=counted))

    async def dot(self, request: web.Request) -> web.StreamResponse:
        return await _text(request, graph_text.dot(await self._all(request, _IN_GRAPH)))

    def _named(self, request: web.Request) -> Job:
        return self._runtime.view().jobs.named(request.match_info["name"])

    async def _all(self, request: web.Request, types: tuple[JobType, ...] = _LISTED) -> list[Job]:
        table, teams = self._runtime.view().jobs, request[CALLER].teams(Right.READ)
        if teams is None:
            jobs = list(table.values())
        else:
            jobs = [job for team in teams for job in table.by_team.get(team, {}).values()]
            jobs.sort(key=attrgetter("status.born"))
        return [
            job async for some in in_slices(jobs, 10_000) for job in some if job.spec.type in types
        ]


def _count(request: web.Request, key: str, default: int) -> int:
    text = request.query.get(key) or str(default)
    if not (text.isdecimal() and len(text) < 20):
        raise Invalid("must be a whole number, and not negative", key)
    return int(text)


def _page(jobs: list[Job], terms: list[str], wanted: range) -> Iterator[Document | None]:
    found = 0
    for job in jobs:
        if found >= wanted.stop:
            return
        matches = _matches(job, *terms)
        yield documents.document(job) if matches and found in wanted else None
        found += matches


def _matches(job: Job, in_name: str, in_command: str, in_either: str) -> bool:
    name = job.name.casefold()
    command = job.spec.message.command.casefold() if in_command or in_either else ""
    if in_either and (in_either in name or in_either in command):
        return True
    if in_either and not (in_name or in_command):
        return False
    return in_name in name and in_command in command


async def _array(
    request: web.Request,
    work: Iterable[Document | None],
    opening: bytes = b"[",
    closing: bytes = b"]",
) -> web.StreamResponse:
    members = (msgspec.json.encode(document) if document else None for document in work)
    return await stream(request, joined(opening, members, closing))


async def _text(request: web.Request, work: Iterable[str | None]) -> web.StreamResponse:
    pieces = ("".join(lines).encode() async for lines in in_turns(work))
    return await stream(request, pieces, "text/plain; charset=utf-8")
