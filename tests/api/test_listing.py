import random

import pytest

from kairos.api.messages import api
from kairos.core.agents import inventory
from kairos.core.ports.events import AgentFacts, Inventory
from kairos.model.errors import NotFound
from tests.support.bench import AGENT
from tests.support.callers import ADMIN
from tests.support.commands import do
from tests.support.native import in_process, job


@pytest.fixture
async def call(tmp_path):
    async with in_process(tmp_path) as operations:
        yield lambda method, request: operations.handlers[method](request, ADMIN)


def submission(*jobs):
    return api.SubmitJobsRequest(jobs=[api.Submission(job=each) for each in jobs], brief=True)


async def test_the_list_follows_any_mix_of_creations_and_deletions(call):
    dice, present = random.Random(1), set()
    for _ in range(60):
        for name in dice.choices("abcdef", k=dice.randrange(4)):
            if name in present and dice.random() < 0.7:
                await call("DeleteJob", api.EditJobRequest(name=name))
                present.remove(name)
            else:
                await call("SubmitJobs", submission(job(name)))
                present.add(name)
        page = await call("ListJobs", api.ListJobsRequest())
        assert ([row.name for row in page.jobs], page.total) == (sorted(present), len(present))


async def test_a_token_outlives_the_job_that_it_names(call):
    await call("SubmitJobs", submission(*map(job, "bcd")))
    first = await call("ListJobs", api.ListJobsRequest(page_size=2))
    await call("DeleteJob", api.EditJobRequest(name="c"))
    await call("SubmitJobs", submission(job("a")))
    second = await call("ListJobs", api.ListJobsRequest(page_token=first.next_page_token))
    assert [row.name for row in second.jobs] == ["d"]


@pytest.mark.parametrize(
    ("search", "found"), [("ÉTÉ", ["a"]), ("Backup", ["b"]), ("ann@", ["c"]), ("hunter2", [])]
)
async def test_search_reads_what_describes_a_job_and_not_its_variables(call, search, found):
    secret = {"environmentVariables": {"PASSWORD": "hunter2"}}
    jobs = job("a", description="L'été"), job("b", "BACKUP"), job("c", owner="ann@x.org", **secret)
    await call("SubmitJobs", submission(*jobs))
    page = await call("ListJobs", api.ListJobsRequest(search=search))
    assert [row.name for row in page.jobs] == found


@pytest.mark.parametrize("typed", ["zebra-cuont", "ebra-count", "Zebra-count", "aebra-count"])
async def test_suggestions_work_among_many_jobs(call, typed):
    await call("SubmitJobs", submission(job("zebra-count"), *(job(f"m{n}") for n in range(600))))
    with pytest.raises(NotFound, match="did you mean zebra-count"):
        await call("GetJob", api.JobRequest(name=typed))


@pytest.mark.parametrize(("search", "total"), [("", 1_201), ("node-1", 333)])
async def test_agents_are_paged_though_they_share_hostnames(tmp_path, search, total):
    facts = [AgentFacts(f"id {n}", f"node-{n % 400}", {}, AGENT) for n in range(1_201)]
    async with in_process(tmp_path) as operations:
        await operations.runtime.execute(
            do(lambda s: inventory.on_inventory(s, Inventory(facts, [], whole=True)))
        )
        seen, token = [], ""
        for _ in range(0, total, 100):
            request = api.ListAgentsRequest(page_size=100, page_token=token, search=search)
            page = await operations.handlers["ListAgents"](request, ADMIN)
            seen += [(row.hostname, row.id) for row in page.agents]
            token = page.next_page_token
            assert page.total == total
    assert token == ""
    assert seen == sorted((each.hostname, each.id) for each in facts if search in each.hostname)
