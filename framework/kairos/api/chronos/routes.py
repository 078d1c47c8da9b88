"""Chronos's paths, and its way of refusing."""

from http import HTTPStatus
from time import monotonic

from aiohttp import web
from aiohttp.typedefs import Handler

from kairos.model.errors import Refused, Unavailable
from kairos.report.metrics import Metrics
from kairos.report.samples import Timer
from kairos.runtime.runtime import Runtime

from . import log_levels
from .bodies import json_response
from .changes import Changes
from .readings import Readings

PREFIXES = ("/v1/scheduler", "/scheduler")


def add_routes(
    app: web.Application, runtime: Runtime, metrics: Metrics, *, leader: str, history_limit: int
) -> None:
    read, change = Readings(runtime, leader, history_limit), Changes(runtime)
    jobs, tasks = "JobManagementResource", "TaskManagementResource"
    # The last column names the route's timer, as Chronos does.
    table: list[tuple[str, str, Handler, str]] = [
        ("GET", "/jobs", read.jobs, f"{jobs}.list"),
        ("GET", "/jobs/search", read.search, f"{jobs}.search"),
        ("GET", "/jobs/summary", read.summary, f"{jobs}.getSummary"),
        ("GET", "/job/{name}", read.job, f"{jobs}.getJob"),
        ("GET", "/job/stat/{name}", read.stat, f"{jobs}.getStat"),
        ("GET", "/stats/{key}", read.stats, "StatsResource.getPerf"),
        ("GET", "/graph/csv", read.csv, "GraphManagementResource.jsonGraph"),
        ("GET", "/graph/dot", read.dot, "GraphManagementResource.dotGraph"),
        ("GET", "/leader", read.leader, "LeaderResource.getLeader"),
        ("POST", "/iso8601", change.scheduled, "Iso8601JobResource.post"),
        ("PUT", "/iso8601", change.scheduled, "Iso8601JobResource.put"),
        ("POST", "/dependency", change.dependent, "DependentJobResource.post"),
        ("PUT", "/dependency", change.dependent, "DependentJobResource.put"),
        ("PUT", "/job/{name}", change.run, f"{jobs}.trigger"),
        ("DELETE", "/job/{name}", change.delete, f"{jobs}.delete"),
        ("PUT", "/job/success/{name}", change.mark_success, f"{jobs}.markJobSuccessful"),
        ("POST", "/job/{name}/task/{task}/progress", change.progress, f"{jobs}.updateTaskProgress"),
        ("DELETE", "/task/kill/{name}", change.kill, f"{tasks}.killTasksForJob"),
        ("DELETE", "/task/all", change.clear_queue, f"{tasks}.purge"),
        ("PUT", "/task/{task}", change.report, f"{tasks}.updateStatus"),
    ]
    for method, path, handler, timer in table:
        served = _served(handler, metrics.timer(timer))
        pattern = path.replace("}", ":[^/]+}")  # Any name at all is a job that is not found.
        # Chronos ignores a slash at the end, and clients have come to send one.
        for ending in ("",) if "{" in path else ("", "/"):
            for prefix in PREFIXES:
                app.add_routes([web.route(method, prefix + pattern + ending, served)])
    app.router.add_get("/logging", log_levels.show)
    app.router.add_post("/logging", _served(log_levels.change, metrics.timer("LogConfig.post")))


def _served(handler: Handler, timer: Timer) -> Handler:
    async def serve(request: web.Request) -> web.StreamResponse:
        began = monotonic()
        try:
            return await handler(request)
        except Unavailable as error:
            return _refusal(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        except Refused as error:
            return _refusal(HTTPStatus.BAD_REQUEST, str(error))
        except web.HTTPClientError as error:
            return _refusal(HTTPStatus(error.status), error.text or "")
        finally:
            timer.record(began, monotonic())

    return serve


def _refusal(status: HTTPStatus, message: str) -> web.Response:
    return json_response({"message": message, "status": status.phrase}, status)
