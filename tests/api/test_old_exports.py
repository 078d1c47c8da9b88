"""An export is taken back, whatever its jobs came from and whatever they have done since."""

import pytest

from kairos.api.messages import api
from kairos.core.commands.job_commands import Submit
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.jobs.rendering import job_document
from tests.support.callers import ADMIN
from tests.support.commands import do
from tests.support.native import in_process, job


async def submit(operations, document):
    request = api.SubmitJobsRequest(jobs=[api.Submission(job=document)])
    return (await operations.handlers["SubmitJobs"](request, ADMIN)).results[0]


async def export(operations):
    (only,) = (await operations.handlers["ExportJobs"](api.ExportJobsRequest(), ADMIN)).jobs
    return job_document(only)


@pytest.mark.parametrize(
    "fields", [{"scheduleTimeZone": "BST"}, {"runAsUser": "etl", "container": {"image": "i"}}]
)
async def test_a_job_that_only_chronos_could_submit_is_taken_back(tmp_path, fields):
    posted = read_job(job("old", **fields), JobDefaults(), chronos=True)
    async with in_process(tmp_path / "a") as here, in_process(tmp_path / "b") as there:
        await here.runtime.execute(Submit(ADMIN, [posted], as_chronos=True))
        document = await export(here)
        assert (await submit(here, document)).change == "unchanged"
        moved = await submit(there, document)
    assert moved.change == "created" and posted.warnings[0] in moved.warnings


async def test_an_export_from_before_the_first_success_rewinds_nothing(tmp_path):
    async with in_process(tmp_path) as operations:
        await submit(operations, job("flaky"))
        await operations.runtime.execute(do(lambda s: s.jobs.count_error(s.jobs["flaky"], "")))
        document = await export(operations)
        await operations.handlers["MarkSuccess"](api.MarkSuccessRequest(name="flaky"), ADMIN)
        result = await submit(operations, document)
        detail = await operations.handlers["GetJob"](api.JobRequest(name="flaky"), ADMIN)
    assert (result.change, detail.errors_since_last_success) == ("unchanged", 0)
