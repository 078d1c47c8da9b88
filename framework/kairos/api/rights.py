"""What each operation needs of its caller. One that is not in the table is for admins only."""

from typing import NamedTuple

from kairos.core.runs import task_ids
from kairos.core.state.tables import View
from kairos.core.teams import job_rights
from kairos.core.teams.callers import Caller, Right
from kairos.core.teams.deleted_jobs import team_of
from kairos.model.errors import Invalid, NotFound
from kairos.model.text.wording import quoted


class Need(NamedTuple):
    right: Right | None  # Over the job that the request names, by `name` or `run_id`.
    lists: bool = False  # It may name no job. The handler then shows only what the caller reads.
    admin: bool = False


ADMIN = Need(None, admin=True)
USER = Need(None)  # Any user. Where jobs or secrets are concerned, the handler goes by team.
READ, RUN, WRITE = map(Need, Right)
LIST = Need(Right.READ, lists=True)

NEEDS = {
    "SubmitJobs": USER,
    "CheckJob": USER,
    "PreviewSchedule": USER,
    "ListJobs": USER,
    "ExportJobs": USER,
    "GetJob": READ,
    "ListVersions": READ,
    "ExplainJob": READ,
    "GetGraph": READ,
    "DeleteJob": WRITE,
    "EnableJob": WRITE,
    "DisableJob": WRITE,
    "RevertJob": USER,
    "ListDeletedJobs": USER,
    # Runs
    "RunJob": RUN,
    "KillJob": RUN,
    "MarkSuccess": RUN,
    "ListRuns": LIST,
    "GetRun": READ,
    "ReadLog": READ,
    "GetGrid": READ,
    "GetBackfill": READ,
    "StartBackfill": RUN,
    "CancelBackfill": RUN,
    # Services
    "RestartJob": RUN,
    "GetRollout": READ,
    "CancelRollout": RUN,
    "ListEndpoints": READ,
    "ScaleJob": WRITE,
    # The cluster
    "GetCluster": USER,
    "WatchEvents": USER,
    "ListAgents": ADMIN,
    "GetAgent": ADMIN,
    "SetEligibility": ADMIN,
    "DrainAgent": ADMIN,
    "PauseCluster": ADMIN,
    "ResumeCluster": ADMIN,
    "SetPool": ADMIN,
    "ListPools": ADMIN,
    "DeletePool": ADMIN,
    "GetWishlist": ADMIN,
    "GetOfferTimeline": ADMIN,
    # Teams
    "GetCaller": USER,
    "AddUser": ADMIN,
    "ListUsers": ADMIN,
    "DeleteUser": ADMIN,
    "ListAudit": USER,
    "ListSecrets": USER,
    "SetSecret": USER,
    "DeleteSecret": USER,
    "RekeySecrets": ADMIN,
    # Only among Chronos's routes
    "ReportResult": RUN,
    "ReportProgress": RUN,
    "ClearQueue": ADMIN,
    "SetLogLevel": ADMIN,
}

_CHECKED_BY_ROUTE = ("/api/v1/", "/v1/scheduler/", "/scheduler/", "/ui/")


def require(s: View, caller: Caller, need: Need, name: str, run_id: str = "") -> None:
    """A job that the caller may not read is not found, just as if there were none."""
    if need.admin:
        caller.require_admin()
    if need.right is None:
        return
    if not (name or run_id or need.lists):
        raise Invalid("is required", "name")
    if name:
        job = s.jobs.get(name)
        if job is None or not caller.reads(job.spec.team):
            raise NotFound(f"Job '{name}' not found")
        job_rights.require(caller, need.right, job)
    if run_id:
        run = task_ids.lookup(s, run_id)
        if run is None or not caller.reads(team := team_of(s, run.job)):
            raise NotFound(f"Run {quoted(run_id)} not found")
        caller.require(need.right, team)


def require_for_path(caller: Caller, path: str) -> None:
    """For HTTP. The two APIs go on to ask for each operation's right."""
    if path.startswith(_CHECKED_BY_ROUTE) or path in ("/", "/ping"):
        return
    if path.startswith("/metrics"):
        if caller.teams(Right.READ) is not None:  # They name jobs.
            caller.require_admin("read metrics, or else a user who may read '*'")
    else:
        caller.require_admin()
