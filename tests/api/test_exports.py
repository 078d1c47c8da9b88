from datetime import UTC, datetime, timedelta

import pytest

from kairos.api.messages import api as twins
from kairos.model.jobs.rendering import job_document
from tests.support.callers import ADMIN
from tests.support.commands import do
from tests.support.native import in_process, job, serving
from tests.support.transports import TRANSPORTS, until


def exported(api):
    return [each for page in api.pages("ExportJobs", "jobs", pageSize=2) for each in page]


@pytest.mark.parametrize("transport", TRANSPORTS.values())
def test_an_export_carries_on_where_the_jobs_were(tmp_path, transport):
    start = (datetime.now(UTC) - timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
    jobs = [
        job("spent", schedule="R1//PT1H"),
        job("half-used", schedule=f"R3/{start}/P1D"),
        job("month-end", schedule=f"R/2020-01-31{start[10:]}/P1M"),  # Not due for 23 hours.
        job("a-child", "false", parents=["spent"], retries=0),
        job("off", disabled=True, labels={"team": "données"}),
    ]
    with serving(tmp_path / "a") as old, transport(old) as source:
        source.submit(*jobs)
        for name in ("half-used", "a-child"):
            source.runs(name, phase=["ended"])
        export, rows = exported(source), source.call("ListJobs")["jobs"]
        assert source.submit(*export)["unchanged"] == len(jobs)
        assert source.call("ListJobs")["jobs"] == rows

    with serving(tmp_path / "b") as new, transport(new) as target:
        assert target.submit(*export)["created"] == len(jobs)
        target.submit(job("witness", schedule="R1//PT1H"))
        until(lambda: target.call("GetJob", name="witness")["successCount"])
        assert [run["job"] for run in target.call("ListRuns")["runs"]] == ["witness"]
        for row in rows:
            moved = target.call("GetJob", name=row["name"])["summary"]
            for field in ("nextRun", "lastRun", "lastOutcome", "disabled"):
                assert moved[field] == row[field]
        half = target.call("GetJob", name="half-used")
        assert (half["remainingRuns"], half["successCount"]) == (2, 1)
        assert exported(target)[:-1] == export


async def export_after_january(operations, schedule):
    entry = twins.Submission(job=job("monthly", schedule=schedule, disabled=True))
    await operations.handlers["SubmitJobs"](twins.SubmitJobsRequest(jobs=[entry]), ADMIN)

    def run_in_january(s):
        status = s.jobs["monthly"].status
        status.fired, status.anchor = 1, 1_896_048_000_000  # 2030-01-31.
        status.next_slot = status.anchor + 28 * 86_400_000

    await operations.runtime.execute(do(run_in_january))
    return await operations.handlers["ExportJobs"](twins.ExportJobsRequest(), ADMIN)


@pytest.mark.parametrize("schedule", ["R/2030-01-31T00:00:00.000Z/P1M", "R//P1M"])
async def test_an_endless_schedule_keeps_the_end_of_the_month(tmp_path, schedule):
    async with in_process(tmp_path) as operations:
        export = await export_after_january(operations, schedule)
    assert export.jobs[0].schedule == "R/2030-01-31T00:00:00.000Z/P1M"


async def test_a_counted_schedule_keeps_the_end_of_the_month_and_its_count(tmp_path):
    async with in_process(tmp_path / "old") as operations:
        export = await export_after_january(operations, "R6/2030-01-31T00:00:00Z/P1M")
    async with in_process(tmp_path / "new") as operations:
        entry = twins.Submission(job=job_document(export.jobs[0]))
        await operations.handlers["SubmitJobs"](twins.SubmitJobsRequest(jobs=[entry]), ADMIN)
        moved = await operations.handlers["GetJob"](twins.JobRequest(name="monthly"), ADMIN)
    assert (moved.summary.schedule, moved.remaining_runs) == ("R6/2030-01-31T00:00:00Z/P1M", 5)


@pytest.mark.parametrize("count", [0, 1, 5])
async def test_a_scaled_service_keeps_its_count(tmp_path, count):
    async def submit(operations, document):
        request = twins.SubmitJobsRequest(jobs=[twins.Submission(job=document)])
        await operations.handlers["SubmitJobs"](request, ADMIN)
        return operations.runtime.view().jobs["web"].instances

    async with in_process(tmp_path / "old") as old, in_process(tmp_path / "new") as new:
        await submit(old, job("web", type="service", instances=2))
        await old.handlers["ScaleJob"](twins.ScaleJobRequest(name="web", instances=count), ADMIN)
        (web,) = (await old.handlers["ExportJobs"](twins.ExportJobsRequest(), ADMIN)).jobs
        assert await submit(new, job_document(web)) == count
        assert await submit(old, job_document(web)) == count
        assert old.runtime.view().jobs["web"].version == 1
