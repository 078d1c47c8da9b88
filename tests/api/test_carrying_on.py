"""A job that is brought back, or moved to another server, keeps its place in its schedule."""

import pytest

from kairos.api.messages import api
from kairos.model.jobs.rendering import job_document
from kairos.model.time.times import format_time
from tests.support.callers import ADMIN
from tests.support.native import in_process, job

FORGIVING = {"schedule": "@yearly", "epsilon": "400d"}  # Its last slot is never too old to run.


async def submit(operations, document, **options):
    request = api.SubmitJobsRequest(jobs=[api.Submission(job=document)], **options)
    return (await operations.handlers["SubmitJobs"](request, ADMIN)).results[0]


async def next_run(operations):
    return (await operations.handlers["GetJob"](api.JobRequest(name="j"), ADMIN)).summary.next_run


async def delete_and_revert(operations, **options):
    await operations.handlers["DeleteJob"](api.EditJobRequest(name="j"), ADMIN)
    return await operations.handlers["RevertJob"](api.RevertJobRequest(name="j", **options), ADMIN)


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("timing", [{"schedule": "R//P1D"}, {"schedule": "R1//P1D"}, FORGIVING])
async def test_a_job_that_is_brought_back_is_next_due_when_it_was(tmp_path, timing, dry_run):
    async with in_process(tmp_path) as operations:
        await submit(operations, job("j", **timing))
        await submit(operations, job("j", "edited", **timing))
        before = await next_run(operations)
        assert (await delete_and_revert(operations, dry_run=dry_run)).next_run == before


async def test_bringing_back_an_earlier_schedule_runs_no_past_slot(tmp_path):
    async with in_process(tmp_path) as operations:
        await submit(operations, job("j", schedule="R1/2020-01-01T00:00Z"))
        await submit(operations, job("j"))
        assert (await delete_and_revert(operations, version=1)).next_run == ""


@pytest.mark.parametrize("dry_run", [False, True])
async def test_a_slot_that_has_run_does_not_run_again_on_another_server(tmp_path, dry_run):
    async with in_process(tmp_path / "a") as old, in_process(tmp_path / "b") as new:
        first = await submit(old, job("j", **FORGIVING))
        await old.handlers["MarkSuccess"](api.MarkSuccessRequest(name="j"), ADMIN)
        (exported,) = (await old.handlers["ExportJobs"](api.ExportJobsRequest(), ADMIN)).jobs
        moved = await submit(new, job_document(exported), dry_run=dry_run)
        assert first.next_run < format_time(new.runtime.view().now) < moved.next_run


async def export(operations):
    (only,) = (await operations.handlers["ExportJobs"](api.ExportJobsRequest(), ADMIN)).jobs
    return job_document(only)


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    "timing",
    [
        {"schedule": "R//P1W"},
        {"schedule": "R//P1M", "scheduleTimeZone": "Asia/Tokyo", "epsilon": "400d"},
        {"schedule": "R3//P1W"},
        {"schedule": "R3/2020-01-31T00:00Z/P900Y"},
        {"schedule": "R1/2020-01-01T00:00Z"},
    ],
)
async def test_an_edited_schedule_starts_no_run_on_another_server(tmp_path, timing, dry_run):
    async with in_process(tmp_path / "a") as old, in_process(tmp_path / "b") as new:
        await submit(old, job("j"))
        edited = await submit(old, job("j", **timing))
        document = await export(old)
        assert (await submit(new, document, dry_run=dry_run)).next_run == edited.next_run
        again = await submit(old, document, dry_run=dry_run)
        assert (again.change, again.next_run) == ("unchanged", edited.next_run)


@pytest.mark.parametrize(
    "timing",
    [
        {"schedule": "R//P1W", "disabled": True},
        {"schedule": "R0"},
        {"schedule": "R1/2999-01-01T00:00Z"},
    ],
)
async def test_a_schedule_that_has_not_begun_is_exported_as_written(tmp_path, timing):
    async with in_process(tmp_path) as operations:
        await submit(operations, job("j"))
        await submit(operations, job("j", **timing))
        document = await export(operations)
    assert document["schedule"] == timing["schedule"] and "fired" not in document
