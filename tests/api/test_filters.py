"""What a search finds, and what a user's counts leave out."""

import pytest

from kairos.api.messages import api
from kairos.core.teams.callers import Caller, User
from tests.support.callers import ADMIN
from tests.support.native import in_process, job


async def submit(operations, *documents):
    request = api.SubmitJobsRequest(jobs=[api.Submission(job=each) for each in documents])
    await operations.handlers["SubmitJobs"](request, ADMIN)


@pytest.mark.parametrize("search", ["--region eu", "on E", "eu --date"])
async def test_a_search_reaches_across_arguments(tmp_path, search):
    async with in_process(tmp_path) as operations:
        await submit(
            operations,
            job("a", arguments=["--region", "eu", "--date"]),
            job("b", arguments=["--date", "eu", "--region"]),
        )
        found = await operations.handlers["ListJobs"](api.ListJobsRequest(search=search), ADMIN)
    assert ([row.name for row in found.jobs], found.total) == (["a"], 1)


async def test_a_pause_counts_only_the_runs_that_the_caller_may_read(tmp_path):
    async with in_process(tmp_path) as operations:
        call = operations.handlers
        await call["PauseCluster"](api.PauseClusterRequest(), ADMIN)
        await submit(operations, job("ours", team="a"), job("theirs", team="b"))
        for name in ("ours", "theirs"):
            await call["RunJob"](api.RunJobRequest(name=name), ADMIN)
        ann = Caller("ann", user=User("ann", b"", read=("a",)))
        seen = [await call["GetCluster"](api.GetClusterRequest(), each) for each in (ADMIN, ann)]
    assert [each.pause.waiting for each in seen] == [2, 1]
