"""The one way in for jobs, whichever API brought them."""

import asyncio

from kairos.core.commands.job_commands import Submit
from kairos.core.jobs.submission import Plan
from kairos.core.placement import fit
from kairos.model.errors import Invalid
from kairos.model.jobs.refusals import InvalidJobs
from kairos.model.text.wording import quoted
from kairos.runtime.runtime import Runtime
from kairos.v1 import job_pb2

UNHEARD = "Owners will be told nothing: the server has no channel, such as --mail_server."
_OWNER_TAG = job_pb2.Job.OWNER_FIELD_NUMBER << 3 | 2  # Without this byte, a job need not be parsed.


async def submit(runtime: Runtime, command: Submit) -> list[Plan]:
    """The plans are in the submissions' order, and the submissions gain their warnings."""
    submissions = command.submissions
    judged = None
    for count, each in enumerate(submissions, 1):
        spec = each.spec
        try:
            runtime.driver.check(spec)
        except Invalid as error:
            raise located(error, each.origin, spec.name) from None
        if len(submissions) > 1 and spec.shape is not judged:
            # The answers are kept, so the core's one long step need not work them out.
            fit.judge(runtime.view(), spec, spec.fields.instances)
            judged = spec.shape
        if not count % 50:
            await asyncio.sleep(0)
    try:
        plans = await runtime.execute(command)
    except InvalidJobs as error:
        stored = filter(None, map(runtime.view().jobs.get, error.jobs))
        if not all(command.caller.reads(job.spec.team) for job in stored):
            cycle = "the jobs would form a cycle, through a job of another team"
            raise Invalid(cycle, error.field) from None  # Nothing else reaches such a job.
        origins = [each.origin for each in submissions if each.spec.name in error.jobs]
        raise located(error, " and ".join(filter(None, origins[:12])), None) from None
    for each, plan in zip(submissions, plans, strict=False):
        each.warnings += plan.warnings
    if not runtime.policy.notifies:
        for each in submissions:
            if _OWNER_TAG in each.spec.encoded and each.spec.message.owner:
                each.warnings.append(UNHEARD)
                break  # It is about the server, so once is enough.
    return plans


def with_team(document: object, team: str) -> object:
    """The core would give the job this team too, but would have to encode it a second time."""
    if team and type(document) is dict and not document.get("team"):
        document["team"] = team
    return document


def located(error: Invalid, origin: str, name: object) -> Invalid:
    """The same refusal, saying which file and job it is about."""
    job = f"job {quoted(name)}" if name and isinstance(name, str) else ""
    placed = Invalid(": ".join(filter(None, (origin, job, str(error)))))
    placed.field, placed.problems = error.field, error.problems
    return placed
