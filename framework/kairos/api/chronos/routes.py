"""Chronos's paths, and its way of refusing."""

from http import HTTPStatus
from time import monotonic

from aiohttp import web
from aiohttp.typedefs import Handler

from kairos.api import rights
from kairos.api.http.middleware import CALLER
from kairos.core.teams.callers import Forbidden, Unauthenticated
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
    # After the handler come the operation whose right it needs, and Chronos's name for its timer.
    table: list[tuple[str, str, Handler, str, str]] = [
        ("GET", "/jobs", read.jobs, "ListJobs", f"{jobs}.list"),
        ("GET", "/jobs/search", read.search, "ListJobs", f"{jobs}.search"),
        ("GET", "/jobs/summary", read.summary, "ListJobs", f"{jobs}.getSummary"),
        ("GET", "/job/{name}", read.job, "GetJob", f"{jobs}.getJob"),
        ("GET", "/job/stat/{name}", read.stat, "GetJob", f"{jobs}.getStat"),
        ("GET", "/stats/{key}", read.stats, "ListJobs", "StatsResource.getPerf"),
        ("GET", "/graph/csv", read.csv, "ListJobs", "GraphManagementResource.jsonGraph"),
        ("GET", "/graph/dot", read.dot, "ListJobs", "GraphManagementResource.dotGraph"),
        ("GET", "/leader", read.leader, "GetCluster", "LeaderResource.getLeader"),
        ("POST", "/iso8601", change.scheduled, "SubmitJobs", "Iso8601JobResource.post"),
        ("PUT", "/iso8601", change.scheduled, "SubmitJobs", "Iso8601JobResource.put"),
        ("POST", "/dependency", change.dependent, "SubmitJobs", "DependentJobResource.post"),
        ("PUT", "/dependency", change.dependent, "SubmitJobs", "DependentJobResource.put"),
        ("PUT", "/job/{name}", change.run, "RunJob", f"{jobs}.trigger"),
        ("DELETE", "/job/{name}", change.delete, "DeleteJob", f"{jobs}.delete"),
        (
            "PUT",
            "/job/success/{name}",
            change.mark_success,
            "MarkSuccess",
            f"{jobs}.markJobSuccessful",
        ),
        (
            "POST",
            "/job/{name}/task/{task}/progress",
            change.progress,
            "ReportProgress",
            f"{jobs}.updateTaskProgress",
        ),
        ("DELETE", "/task/kill/{name}", change.kill, "KillJob", f"{tasks}.killTasksForJob"),
        ("DELETE", "/task/all", change.clear_queue, "ClearQueue", f"{tasks}.purge"),
        ("PUT", "/task/{task}", change.report, "ReportResult", f"{tasks}.updateStatus"),
    ]
    for method, path, handler, operation, timer in table:
        served = _served(handler, metrics.timer(timer), runtime, operation)
        pattern = path.replace("}", ":[^/]+}")  # Any name at all is a job that is not found.
        # Chronos ignores a slash at the end, and clients have come to send one.
        for ending in ("",) if "{" in path else ("", "/"):
            for prefix in PREFIXES:
                app.add_routes([web.route(method, prefix + pattern + ending, served)])
    app.router.add_get("/logging", log_levels.show)
    timer_of_logging = metrics.timer("LogConfig.post")
    app.router.add_post(
        "/logging", _served(log_levels.change, timer_of_logging, runtime, "SetLogLevel")
    )


def _served(handler: Handler, timer: Timer, runtime: Runtime, operation: str) -> Handler:
    need = rights.NEEDS[operation]

    async def serve(request: web.Request) -> web.StreamResponse:
        began = monotonic()
        try:
            if need is not rights.USER and not (caller := request[CALLER]).admin:
                name, task = (request.match_info.get(key, "") for key in ("name", "task"))
                rights.require(runtime.view(), caller, need, name, task)
            return await handler(request)
        except Unauthenticated as error:
            return _refusal(HTTPStatus.UNAUTHORIZED, str(error))
        except Forbidden as error:
            return _refusal(HTTPStatus.FORBIDDEN, str(error))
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
