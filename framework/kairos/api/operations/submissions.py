"""SubmitJobs: reads each job, hands them all to the core, and says what became of them."""

from itertools import zip_longest

from kairos.api import submitting
from kairos.api.messages import api, given
from kairos.core.commands.job_commands import Submit
from kairos.core.jobs.submission import Change, Plan
from kairos.core.teams.callers import Caller
from kairos.model.errors import Invalid
from kairos.model.jobs.intake import check_job, read_job
from kairos.model.jobs.spec import Submission
from kairos.report.turns import collect
from kairos.runtime.runtime import Runtime
from kairos.v1 import job_pb2

from . import arguments, views

_PLAIN = (Change.CREATED, Change.UNCHANGED)


class Submissions:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def submit_jobs(
        self, request: api.SubmitJobsRequest, caller: Caller
    ) -> api.SubmitJobsResponse:
        if request.prune and not request.jobs:
            raise Invalid("is empty, so pruning would delete every job", "jobs")
        team = request.team and arguments.identifier(request.team, "team")
        several, default = len(request.jobs) > 1, team or caller.own_team
        reading = (
            self._read(entry, f"jobs[{number}]" if several else "", default)
            for number, entry in enumerate(request.jobs)
        )
        submissions = await collect(reading) if several else list(reading)
        plans = await submitting.submit(
            self._runtime,
            Submit(caller, submissions, prune=request.prune, dry_run=request.dry_run, team=team),
        )
        shown = (
            result(plan, each)
            for plan, each in zip_longest(plans, submissions)  # Pruned jobs come last.
            if not request.brief or plan.change not in _PLAIN or each.warnings
        )
        results = await collect(shown) if len(plans) > 1 else list(shown)
        count = [plan.change for plan in plans].count
        return api.SubmitJobsResponse(
            results=results,
            created=count(Change.CREATED),
            updated=count(Change.UPDATED),
            unchanged=count(Change.UNCHANGED),
            deleted=count(Change.DELETED),
        )

    def _read(self, entry: api.Submission, place: str, team: str) -> Submission:
        job, defaults = given(entry.job), self._runtime.defaults
        try:
            if job is None:
                raise Invalid("is required", "job")
            if isinstance(job, job_pb2.Job):
                submission = check_job(job, defaults)
            else:
                submission = read_job(submitting.with_team(job, team), defaults)
        except Invalid as error:
            name = job.get("name") if isinstance(job, dict) else getattr(job, "name", "")
            raise submitting.located(error, entry.origin or place, name) from None
        submission.origin, submission.if_version = entry.origin, given(entry.if_version)
        submission.if_incarnation = given(entry.if_incarnation)
        return submission


def result(plan: Plan, submission: Submission | None) -> api.SubmitResult:
    old, new = plan.before, plan.after
    return api.SubmitResult(
        name=plan.name,
        origin=submission.origin if submission else "",
        change=plan.change,
        differences=(
            views.changes(old.message, new.message)
            if old and new and plan.change is Change.UPDATED
            else ()
        ),
        version=plan.version,
        type=new.type if new else "",
        next_run=views.time(plan.next_slot),
        warnings=submission.warnings if submission else (),
    )
